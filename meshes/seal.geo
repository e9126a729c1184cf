// A slice of a hollow rubber seal, in millimetres: a round bulb with a wall of 1.5 on a flat foot.
SetFactory("OpenCASCADE");
slice = 1.5;

Cylinder(1) = {0, 0, 8.5, 0, slice, 0, 8};
Box(2) = {-4, 0, 0, 8, slice, 2};
BooleanUnion(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};
Cylinder(4) = {0, 0, 8.5, 0, slice, 0, 6.5};
BooleanDifference(5) = {Volume{3}; Delete;}{Volume{4}; Delete;};

e = 1e-3;
Physical Volume("rubber") = {5};
Physical Surface("foot") = Surface In BoundingBox{-9, -e, -e, 9, slice + e, e};
Physical Surface("cuts") = {Surface In BoundingBox{-9, -e, -e, 9, e, 17},
                            Surface In BoundingBox{-9, slice - e, -e, 9, slice + e, 17}};

Mesh.MeshSizeMin = 1.2;
Mesh.MeshSizeMax = 1.2;
Mesh.ElementOrder = 2;
