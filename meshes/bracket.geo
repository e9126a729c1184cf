// A steel angle bracket, in millimetres: legs of 80 and 60, 40 wide and 6 thick, with a fillet and a hole in each leg.
SetFactory("OpenCASCADE");

Box(1) = {0, 0, 0, 80, 40, 6};
Box(2) = {0, 0, 0, 6, 40, 60};
Box(3) = {6, 0, 6, 8, 40, 8};
Cylinder(4) = {14, 0, 14, 0, 40, 0, 8};
BooleanDifference(5) = {Volume{3}; Delete;}{Volume{4}; Delete;};
BooleanUnion(6) = {Volume{1}; Delete;}{Volume{2, 5}; Delete;};
Cylinder(7) = {52, 20, -1, 0, 0, 8, 9};
Cylinder(8) = {-1, 20, 40, 8, 0, 0, 7};
BooleanDifference(9) = {Volume{6}; Delete;}{Volume{7, 8}; Delete;};

Physical Volume("bracket") = {9};

Mesh.MeshSizeMax = 9;
Mesh.MeshSizeFromCurvature = 10;
Mesh.ElementOrder = 2;
Mesh.HighOrderOptimize = 1;
