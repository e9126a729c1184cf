// A solid rubber tyre about the y axis, in metres.
SetFactory("OpenCASCADE");

Cylinder(1) = {0, -0.07, 0, 0, 0.14, 0, 0.3};
Cylinder(2) = {0, -0.07, 0, 0, 0.14, 0, 0.2};
BooleanDifference(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};

Physical Volume("rubber") = {3};
Physical Surface("rim") = Surface In BoundingBox{-0.21, -0.08, -0.21, 0.21, 0.08, 0.21};

Mesh.MeshSizeMin = 0.07;
Mesh.MeshSizeMax = 0.07;
