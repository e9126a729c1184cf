// A hub along z with a flange at its lower end, in millimetres. Its bore has the shaft's nominal size.
SetFactory("OpenCASCADE");

Cylinder(1) = {0, 0, 0, 0, 0, 30, 27};
Cylinder(2) = {0, 0, 0, 0, 0, 9, 45};
Cylinder(3) = {0, 0, 0, 0, 0, 30, 20};
BooleanUnion(4) = {Volume{1}; Delete;}{Volume{2}; Delete;};
BooleanDifference(5) = {Volume{4}; Delete;}{Volume{3}; Delete;};

e = 1e-3;
Physical Volume("hub") = {5};
rim[] = Surface In BoundingBox{-46, -46, -e, 46, 46, 9 + e};
rim[] -= Surface In BoundingBox{-46, -46, -e, 46, 46, e};
rim[] -= Surface In BoundingBox{-46, -46, 9 - e, 46, 46, 9 + e};
Physical Surface("rim") = {rim[]};

Field[1] = MathEval;
Field[1].F = "5.5 + 0.3 * Max(Sqrt(x^2 + y^2) - 20, 0)";
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.ElementOrder = 2;
