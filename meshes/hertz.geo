// A quarter of the lower half of a ball of radius 1 that stands on the origin, fine where it touches the ground.
SetFactory("OpenCASCADE");

// The ball's poles lie off this piece, so that its surface is regular at the point of contact.
Sphere(1) = {0, 0, 1, 1};
Rotate {{1, -1, 0}, {0, 0, 1}, Pi / 2} {Volume{1};}
Box(2) = {0, 0, -1, 2, 2, 2};
BooleanIntersection(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};

e = 1e-3;
Physical Volume("ball") = {3};
Physical Surface("plane_x") = Surface In BoundingBox{-e, -2, -2, e, 2, 2};
Physical Surface("plane_y") = Surface In BoundingBox{-2, -e, -2, 2, e, 2};
Physical Surface("equator") = Surface In BoundingBox{-2, -2, 1 - e, 2, 2, 1 + e};

Field[1] = MathEval;
Field[1].F = "0.0022 + 0.5 * Max(Sqrt(x^2 + y^2 + 4 * z^2) - 0.011, 0) / 1.2";
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.MeshSizeMax = 0.4;
Mesh.ElementOrder = 2;
