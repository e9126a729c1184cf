// A hollow shaft along z, in millimetres. It is finest where the hub sits.
SetFactory("OpenCASCADE");

Cylinder(1) = {0, 0, -30, 0, 0, 66, 20};
Cylinder(2) = {0, 0, -30, 0, 0, 66, 11};
BooleanDifference(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};

e = 1e-3;
Physical Volume("shaft") = {3};
Physical Surface("root") = Surface In BoundingBox{-21, -21, -30 - e, 21, 21, -30 + e};

Field[1] = MathEval;
Field[1].F = "6.5 + 0.25 * Max(-z, 0)";
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.ElementOrder = 2;
