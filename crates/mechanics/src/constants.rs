//! The numbers that govern a step, each with its derivation or source, or else marked as empirical. None has a unit.

// The default scheme and its controller.

/// The relative error in time that plots and design margins do not show.
pub const DEFAULT_ACCURACY: f64 = 1e-3;
/// A history shows a motion that has this many rows in a period.
pub const VISIBLE_ROWS: f64 = 10.0;
/// ν. As ωh grows, a step maps the strain and p by a matrix whose trace and determinant then both vanish.
pub const STRAIN_DAMPING: f64 = 1.0 / 6.0;
/// C of the midpoint rule, where a frequency errs by C (ωh)².
pub const MIDPOINT_PHASE_ERROR: f64 = 1.0 / 12.0;
/// A bound on C with the damping ν, where it is 1/12 + ν/(2 (1 − 2ν)).
pub const DAMPED_PHASE_ERROR: f64 = 0.25;
/// C of a swing under a geometric stiffness K, of which (1 + θ) h²K/2 acts as inertia.
pub const GEOMETRIC_PHASE_ERROR: f64 = 0.75;
/// The usual margin of a step controller (Hairer, Nørsett and Wanner, 1993, II.4).
pub const SAFETY: f64 = 0.9;
/// The largest growth from one sub-step to the next (Hairer, Nørsett and Wanner, 1993, II.4).
pub const GROWTH: f64 = 4.0;
/// The steps over which the amplitude of an acceleration is remembered: ten visible periods.
pub const PEAK_MEMORY: f64 = 10.0 * VISIBLE_ROWS;
/// The share of the accuracy by which one step may change an island's energy. A visible swing takes a few steps from
/// rest to full speed, and the error of a symmetric scheme turns back after that.
pub const ENERGY_SHARE: f64 = 0.25;
/// The least part of `ENERGY_SHARE` that a sub-step gets: a corner in the motion errs however short the step is.
pub const SHORTEST_SHARE: f64 = 1.0 / 64.0;
/// The share of an island's energy that its solves may add in a sub-step, over their tolerance (empirical).
pub const SOLVER_ENERGY_ERROR: f64 = 10.0;
/// The ledger takes damping with the stiffness at rest, which errs by about the strain. This is that of rubber.
pub const DAMPING_ERROR: f64 = 0.1;
/// A body that moves by less than this share of its size in a step is at rest, as it is within `NOTICEABLE_OVERLAP`.
pub const STILLNESS: f64 = NOTICEABLE_OVERLAP;
/// A velocity is negligible below this share of the accuracy times that which the loads alone would give in the
/// sub-step (empirical).
pub const NEGLIGIBLE_FALL: f64 = 1e-2;
/// The error of a torque in a static step, over the accuracy. It does not add up, and the alternative takes ten sub-steps.
pub const LEVER_ERROR: f64 = 10.0;
/// The square of the relative error that rounding leaves in a velocity (empirical).
pub const SPEED_NOISE_SQUARED: f64 = 1e-20;
/// An acceleration counts as visible while its remembered frequency is under this share of the highest visible one
/// (empirical).
pub const CLEARLY_VISIBLE: f64 = 0.5;
/// An impact matters if, taken a whole step late, it would misplace a body by this share of the accuracy.
pub const NOTICEABLE_IMPACT: f64 = 0.1;
/// An impact is located once its sub-step is no longer than this many of the shortest (empirical).
pub const LOCATED_IMPACT: f64 = 1.5;
/// The share of a sub-step that is tried next if its impact was estimated to lie beyond it (empirical).
pub const IMPACT_APPROACH: f64 = 0.75;
/// No sub-step beside that of an impact is made shorter than this share of the shortest (empirical).
pub const SLIVER: f64 = 0.25;
/// How far a point may slide beyond the edge that bore it within a sub-step, over the accuracy times the thickness. A ball
/// that is just fast enough to fly off then errs by 1% of its speed at most.
pub const OVERHANG: f64 = 10.0;
/// The phase ωh through which a sub-step may take a vibration or an impact that can make a solid yield. The scheme then
/// damps under 1% of its energy on the way to the peak.
pub const YIELDING_PHASE: f64 = 0.15;
/// The share of its energy that a sub-step may take without straining the solid.
pub const YIELDING_LOSS: f64 = 5e-3;
/// A solid can yield while the energy at hand is this many times what the solid has borne, or would bear at first yield (empirical).
pub const YIELDING_EXCESS: f64 = 1.05;
/// A damper's rate is held towards its mean at the end of a sub-step, so a body that it stops coasts too far: by this share of
/// h times the fall from the first rate to the mean (measured for h d/m from 0.2 to 1).
pub const COASTING_ERROR: f64 = 0.08;
/// A spring bounces if its table leaves the chord of its swing by this share of its force. At the stop of a play it is a half.
pub const BOUNCING_BEND: f64 = 0.1;
/// The share of a step within which a slip's reversal is placed. The errors of a vibratory conveyor's add up.
pub const REVERSAL: f64 = 0.01;
/// Impacts are counted over about one visible period.
pub const IMPACT_MEMORY: f64 = VISIBLE_ROWS;
/// An island becomes a heap at this count of impacts. With more than one or two in each row, the history no longer
/// shows them apart.
pub const HEAP_IMPACTS: f64 = 16.0;
/// A heap ends below this count of impacts (empirical).
pub const LEAST_HEAP_IMPACTS: f64 = 2.0;
/// Fewer bodies than this are followed to second order however they rattle.
pub const HEAP_BODIES: usize = 4;
/// How often a sub-step is halved for a cause that a short enough one is sure to cure (empirical). Like the next three,
/// it bounds the work spent on a step that falls short.
pub const SURE_HALVINGS: u32 = 14;
/// How often a sub-step is halved for a cause that a short one should cure (empirical).
pub const LIKELY_HALVINGS: u32 = 10;
/// How often a sub-step is halved for a jam (empirical).
pub const JAM_HALVINGS: u32 = 8;
/// How often a sub-step is halved for a solver that stalls, which it seldom helps (empirical).
pub const SOLVER_HALVINGS: u32 = 3;

// Loads within a sub-step.

/// A formula is sampled at so many times in a step. What they would miss is found by interval arithmetic.
pub const PULSE_SAMPLES: usize = 32;
/// The most enclosures in one such search. Terms that cancel would need any number, since their bounds do not.
pub const MOST_ENCLOSURES: usize = 1 << 14;
/// Adaptive quadrature starts from this many panels, so that few waves look like a cubic in all of them.
pub const QUADRATURE_PANELS: usize = 16;
/// The most bisections of a panel, which place a jump to a millionth of it.
pub const QUADRATURE_DEPTH: u32 = 20;
/// The relative tolerance of the quadrature, to match `QUADRATURE_DEPTH`.
pub const QUADRATURE_TOLERANCE: f64 = 1e-6;

// The iterations.

/// Newton's method has failed if this many iterations do not settle (empirical).
pub const MOST_ITERATIONS: usize = 32;
/// Feedback has failed if its probes do not settle in this many trials (empirical).
pub const FEEDBACK_TRIALS: usize = 12;
/// The share of the accuracy that Newton's method may leave in the forces (Hairer and Wanner, 1996, IV.8).
pub const NEWTON_SHARE: f64 = 0.1;
/// The iterations in which a row may be loosened. Later ones only tighten, so that the iterations cannot circle.
pub const RELAXING_ITERATIONS: i32 = 6;
/// The share of the accuracy by which a contact that sticks may slip, relative to its travel. Slips add up over a run.
pub const CREEP: f64 = 1e-2;
/// A contact rolls or spins once its torque is this share of its bound (empirical).
pub const AT_BOUND: f64 = 1.0 - 1e-3;
/// h²K over the inertia up to which an explicit stiffness is taken as it is. It is stable up to 4.
pub const RESOLVED_SWING: f64 = 1.0;
/// The factor by which h²K over the inertia may grow before H allows for it anew, which keeps it below 4.
pub const OUTGROWN: f64 = 1.5;
/// The compliance of contacts that friction jams against a joint, relative to that of their island's mass. Rigid ones
/// have no solution where the joint's curved path leads into them. It changes other motions by as much.
pub const REGULARIZATION: f64 = 1e-2;
/// Rigid bodies are self-locked if a contact between them bears this many times the net force on all of them, plus that
/// of their contacts with solids. A lever or a wedge with less than a twentieth of a degree would be needed to explain it.
pub const SELF_LOCKING: f64 = 2e3;
/// A sub-step grows if it is this many times as long as the last. That is less than the doubling that follows a halving.
pub const COLD_GROWTH: f64 = 1.5;
/// Contacts are regularized if the solver still fails after this many halvings (empirical).
pub const UNSOLVED_HALVINGS: u32 = 1;
/// Contacts are regularized if joints stay open after this many halvings (empirical).
pub const OPEN_HALVINGS: u32 = 8;

// Mass scaling in a static step.

/// h²k/m of a body that nothing but contacts holds, where k is the stiffness of an element. Its free motion is this many
/// times its indentation, which must leave the latter its digits, and each iteration leaves one over this of its error.
pub const SCALED_CONDITION: f64 = 1e6;
/// The mass scale is lessened after an iteration that leaves more than this share of the last one's error (empirical).
pub const SCALED_RATE: f64 = 0.1;
/// The factor by which the mass scale is lessened at a time (empirical).
pub const SCALE_DECAY: f64 = 1e3;
/// The share of its loads that the scaled mass of a rigid body may bear in the end (empirical).
pub const SCALED_FORCE: f64 = 1e-7;

// Static stages. A body's give is how far its loads would move it against the damping alone, over its size.

/// The pseudo-time of a trial, over the step and the time in which loads move a body by its size. Viscous forces fall
/// by as much, and those of inertia by its square.
pub const PSEUDO_TIME: f64 = (1_u64 << 40) as f64;
/// The share of the forces on a body that the damping may bear in equilibrium. It is the solver's usual tolerance.
pub const UNBALANCED: f64 = 1e-6;
/// The give of a body that is held, which keeps the damping below `UNBALANCED`.
pub const HELD_GIVE: f64 = 10.0 / UNBALANCED;
/// The give of a body that may not be held (empirical).
pub const FREE_GIVE: f64 = 0.1;
/// The most give in H, where no solid sets its conditioning.
pub const CONDITIONED_GIVE: f64 = 1e3;
/// The least damping of a solid that may turn on its supports, over the stiffness of an element. Less is lost to rounding.
pub const LEAST_DAMPING: f64 = 1e-13;
/// The share of the forces that the damping may bear while the loads change, since it bends the path of slip and yield.
pub const DRAG: f64 = 2.0 * LOAD_SHARING;
/// The most relaxations at fixed loads after an increment that is longer than the shortest (empirical).
pub const FEW_RELAXATIONS: usize = 12;
/// The most relaxations at fixed loads after the shortest increment. They let a wheel roll ten turns.
pub const MOST_RELAXATIONS: usize = 400;
/// A body has escaped once it has gone this many times the size of the model (empirical).
pub const ESCAPE: f64 = 100.0;
/// A body snaps if the shortest increment moves it by this share of its whole path. Up to a limit point it goes by the
/// root of the increment, which is a thirtieth.
pub const SNAP: f64 = 0.2;
/// The deformation, over the radius of gyration, beyond which a load factor is no longer that of the first shape.
/// An elastica has it within 1% past Euler's load.
pub const DEFORMED: f64 = 0.03;

// Small motion about a state.

/// The stiffness of a constraint, over that of the nodes that it holds. It errs by one over this at most.
pub const SOLID_PENALTY: f64 = 1e4;
/// The stiffness of a constraint, over that of the stiffest spring on any rigid body. It allows for the levers of a
/// long chain.
pub const RIGID_PENALTY: f64 = 1e7;
/// The shift σ over the scale of K/M: enough to keep K + σM positive through rounding.
pub const LEAST_SHIFT: f64 = 1e-13;
/// The factor by which σ grows while K + σM is not positive (empirical).
pub const SHIFT_GROWTH: f64 = 30.0;
/// σ over the scale of K/M where a motion is free. A solve errs in it by ε/σ, which must stay under Lanczos's residual.
pub const FREE_SHIFT: f64 = 1e-9;
/// The most modes of one stage. The basis that finds them takes six vectors for each.
pub const MOST_MODES: usize = 500;

// The solver's tolerance.

/// The tolerance of an iteration whose rows or forces may still change. It tells open contacts from closed ones.
pub const ROUGH_TOLERANCE: f64 = 1e-3;
/// The tolerance of grains, whose forces scatter from one packing to the next by far more.
pub const GRAIN_TOLERANCE: f64 = 1e-3;
/// The relative error that the solver may leave in the forces that stiff solids share.
pub const LOAD_SHARING: f64 = 1e-2;
/// The stress of an impact has passed once a step keeps this share of the elastic energy, and so the stress to 1%.
pub const SETTLED: f64 = 1.0 - 2.0 * LOAD_SHARING;
/// The tolerance that rounding lets the solver reach.
pub const FINEST_TOLERANCE: f64 = 1e-14;
/// A solve whose error shows as overlap is repeated this many times more closely than the overlap calls for
/// (empirical).
pub const TIGHTENING_MARGIN: f64 = 2.0;
/// The largest factor by which one such repeat lessens the error (empirical).
pub const MOST_TIGHTENING: f64 = 10.0;
/// Sweeps that stall short of a tightened tolerance start afresh this many times before a factor is tried (empirical).
pub const SWEEP_RESTARTS: usize = 4;
/// Up to this tolerance, the solver's error stays within `ALLOWED_OVERLAP` while bodies move by less than their size in
/// a step.
pub const EXACT_TOLERANCE: f64 = ALLOWED_OVERLAP;
/// Bodies are grains if this many have masses like theirs (empirical).
pub const FEWEST_GRAINS: usize = 100;
/// The masses of grains are alike within this factor, which is a factor of three in size.
pub const GRAIN_MASS_RATIO: f64 = 30.0;
/// About √(`GRAIN_TOLERANCE`/`EXACT_TOLERANCE`): the most by which a loose tolerance widens the overlaps below.
pub const GRAIN_SLOP: f64 = 3.0;

// Lengths in contact, as shares of the thinner body.

/// The overlap that the digits of a deck or a mesh file leave in doubt.
pub const NOTICEABLE_OVERLAP: f64 = 1e-6;
/// The overlap that a step may leave: a tenth of the default accuracy.
pub const ALLOWED_OVERLAP: f64 = DEFAULT_ACCURACY / 10.0;
/// The overlap that may build up over many steps: the default accuracy.
pub const EXCESSIVE_OVERLAP: f64 = DEFAULT_ACCURACY;
/// The overlap allowed between edges that are flat at rest: a few times what a step may leave.
pub const MINOR_OVERLAP: f64 = 3e-4;
/// The overlap allowed between such edges in fast deformation: just short of the core.
pub const TRANSIENT_MINOR_OVERLAP: f64 = 7e-3;
/// Surfaces have crossed beyond this depth, which is that of `EXCESSIVE_OVERLAP` at the square of `GRAIN_SLOP`.
pub const CORE_DEPTH: f64 = 9e-3;
/// Features within this gap are contacts. It is several cores, and too little to reach past a thin body.
pub const REACH: f64 = 0.05;
/// The cosine within which two normals are those of one contact. It is a little more than a sub-step's largest turn.
pub const ALIGNED: f64 = 0.9;

// Mortar contact.

/// A bound on the error of a displacement between nodes, over the strain times the thickness, which spans an element.
pub const MESH_ERROR: f64 = 0.25;
/// The most that is tolerated as `MESH_ERROR`, as a share of the core's depth (empirical).
pub const TOLERATED_DEPTH: f64 = 1.0 / 3.0;
/// The most that triangles may overlap where bent faces touch, as a share of the core's depth (empirical).
pub const BENDING_DEPTH: f64 = 0.4;
/// The most by which the core may lie deeper, for the sake of a fit or a tie. It must stay within a thin wall.
pub const MOST_PADDING: f64 = 2.0 * REACH;
/// The cosine within which a mortar contact bears for a point. It is that of a smooth surface's largest kink.
pub const COVERING: f64 = flexcone_collision::SMOOTH_COSINE;
/// A solid this many times softer than another is the slave, since it takes the other's shape.
pub const SOFTER: f64 = 10.0;
/// A static step poses its mortar contacts anew once they have turned by this angle, or slid by this share of their size.
pub const STALE: f64 = LOAD_SHARING;
/// The iterations in which mortar contacts may be loosened. A step that closes a gap finds them late.
pub const MORTAR_ITERATIONS: i32 = 2 * RELAXING_ITERATIONS;

// Newton's method on a solid.

/// The residual that a floating solid may keep at θ = 1, relative to its elastic response. It is far below the
/// scheme's own error, and the next step makes up for it.
pub const DAMPED_RESIDUAL: f64 = 0.05;
/// Steps that last many times this number of crossings by a wave are static, and have no error to hide one under.
pub const STATIC_STEP: f64 = 10.0;
/// The residual that a solid on supports may keep in a static step, over the tolerance (empirical). It shrinks towards
/// θ = ½.
pub const SUPPORTED_RESIDUAL: f64 = 100.0;
/// The residual that a floating solid may keep in a static step, over the tolerance (empirical). It is larger, since
/// the error of the contacts is.
pub const FLOATING_RESIDUAL: f64 = 1000.0;
/// A first correction keeps H if the residual is below this (empirical).
pub const SMALL_RESIDUAL: f64 = 0.3;
/// Later corrections, and the first of a solid that yields, keep H only if the residual is below this (empirical).
pub const SLIGHT_RESIDUAL: f64 = 0.01;
/// Later corrections keep H while an iteration leaves less than this share of the residual (empirical).
pub const NEWTON_RATE: f64 = 0.05;
/// The share that replaces `NEWTON_RATE` where H leaves out the softening by stress, so that a new one would converge
/// no faster (empirical).
pub const STIFFENED_RATE: f64 = 0.8;
/// The most that one correction turns any part of a beam or a shell. Its linearization then errs by an eighth.
pub const LARGEST_CORRECTION: f64 = 0.5;
/// Strains this small are rounding error.
pub const STRAIN_NOISE: f64 = 2e-15;
/// Newton's method is given up if this many iterations do not halve the residual (empirical).
pub const PATIENCE: usize = 6;
/// The H of the unstrained solid serves under this distortion, or under the tolerance if that is less. It errs by as
/// much.
pub const UNSTRAINED: f64 = 1e-6;
/// A body that turns by less than this in a step (in radians) does not swing (empirical).
pub const LEAST_SWING: f64 = 1e-5;
/// A body that contacts hold does not swing if it turns by less than this (empirical).
pub const LEAST_SWING_IN_CONTACT: f64 = 2e-3;

// Closing the joints.

/// Joints are closed to this fraction of their motion in a sub-step, or to the solver's tolerance if that is less.
pub const LOOSEST: f64 = 1e-6;
/// A joint cannot be closed if it misses by this many allowances, plus `BROKEN_SHARE` of its size (empirical).
pub const BROKEN_FACTOR: f64 = 1e3;
/// The fraction of its size that a joint may miss by beyond those allowances (empirical).
pub const BROKEN_SHARE: f64 = 1e-7;
/// Joints contradict each other beyond `BROKEN_FACTOR` allowances plus this fraction of their size (empirical).
pub const CONTRADICTION_SHARE: f64 = 1e-2 * BROKEN_SHARE;
/// A contradiction is blamed on the joints that have this share of the worst one's (empirical).
pub const NAMED_CONTRADICTION: f64 = 1e-3;
/// The noise in a joint's rate, over its allowance for each sub-step's length (empirical).
pub const JOINT_NOISE: f64 = 0.1;
/// The share of that noise that the solver may take for rounding error (empirical).
pub const ROUNDING_SHARE: f64 = 1e-3;
/// Iterations are given up once one leaves more than this of the last one's change.
pub const SLOWEST_RATE: f64 = 0.7;
/// In a closed loop, an iteration that leaves more than this is a sign of a singular position nearby, where the iterations could
/// settle on another branch of the motion.
pub const SLOWEST_LOOP_RATE: f64 = 0.25;
/// Near a singular position, a loop's impulses act along the rows that it has this angle further on or back. It is their error, and
/// leaves σ² well above the solver's regularization.
pub const SINGULAR_OFFSET: f64 = 3e-3;
/// They do so where that makes σ this many times larger: within a fifth of the offset, if one row loses its hold.
pub const SINGULAR_GAIN: f64 = 5.0;
/// A place so far on is off the branch if it takes this share of the way to close the joints. On one, the share is about the
/// offset, and at a taut chain about a half.
pub const OFF_BRANCH: f64 = 0.05;
/// A long sub-step is halved if σ at one end is under this share of that at the other. Otherwise the branches are further apart at its end than
/// its first guess errs, which is by the square of its turn.
pub const SINGULAR_APPROACH: f64 = 0.125;
/// A limit gets a row when it is within this fraction of the joint's size, beyond twice the motion of a step.
pub const LIMIT_REACH: f64 = 1e-3;
/// Joints are closed no finer than this fraction of their size, for rounding.
pub const SIZE_ROUNDING: f64 = 1e-12;
/// Joints are closed no finer than this fraction of their distance from the origin, for rounding.
pub const PLACE_ROUNDING: f64 = 1e-15;

// Holding a motion against the geometry.

/// The largest turn over which straight lines stand for a body's path: they miss the arcs by 1% of its radius.
pub const LARGEST_TURN: f64 = 0.3;
/// A convex body cannot meet itself while |F − I| < 1 throughout. The corners of a quadratic element may have three
/// times the distortion of its points of integration.
pub const UNFOLDED: f64 = 0.3;
/// Supports hold a contact shut or open if its normal has less than this length among the free unknowns.
pub const IMMOVABLE: f64 = 1e-6;
/// The overlap of minor contacts that counts as passing, as a fraction of the deformation in one step.
pub const TRANSIENT_OVERLAP: f64 = 0.3;
/// A minor contact starts a step with a row, at the latest, at this share of the overlap that it may end with
/// (empirical).
pub const MINOR_ROW_DEPTH: f64 = 0.9;
/// When another solve is due, a minor contact gets a row at this share of the overlap that it may have (empirical).
pub const NEAR_LIMIT: f64 = 0.8;
/// The speculative margin of two unjointed bodies, over the faster one's travel in the sub-step (empirical).
pub const SPECULATIVE_SHARE: f64 = 0.5;
/// The share of the allowed overlap by which a step may deepen one that was already beyond it (empirical).
pub const DEEPENING: f64 = 0.05;
/// A row that is tightened by less than this share of the allowed overlap calls for no further solve (empirical).
pub const LEAST_TIGHTENING: f64 = 0.02;
/// Each iteration lets balls with no row overlap this many times further, times their slop (empirical).
pub const OVERLAP_GROWTH: f64 = 3.0;
/// A standing cylinder tips once a foot lifts by this share of `NOTICEABLE_OVERLAP` (empirical).
pub const TIPPING: f64 = 1e-3;
/// A corner that clips a rim is seen late, with overlap. Up to this share of a step, a sub-step is too short to push
/// that out without throwing the bodies (empirical).
pub const SHORT_SUBSTEP: f64 = 0.125;
/// The share of the core's depth that such a short sub-step may keep, for the next step to remove (empirical).
pub const CLIPPED_DEPTH: f64 = 0.5;

// Removing overlap.

/// Old overlap is pushed out at this fraction of the island's closing speed: enough to undo the solver's error, and
/// too little to launch anything.
pub const RECOVERY: f64 = 1e-2;
/// Each iteration of separation removes most of what is left, so bodies that overlap after this many cannot part.
pub const SEPARATING_ITERATIONS: usize = 40;
/// The rows' compliance, relative to the heavier body's. It gives bodies that cannot part a solution too.
pub const SOFTNESS: f64 = 1e-4;
/// Separation ends once an iteration moves the contacts by less than this fraction of the overlap (empirical).
pub const LEAST_SEPARATION: f64 = 0.01;
/// Bodies are stuck if their rigid motion leaves more than this share of their overlap (empirical).
pub const STUCK_SHARE: f64 = 0.5;
/// The share of the tolerated overlap that separation leaves (empirical).
pub const EXACT_AIM: f64 = 0.01;
/// The share of the tolerated overlap that separation leaves at a loose tolerance (empirical).
pub const LOOSE_AIM: f64 = 0.5;
/// The tolerance of separation, over the square of the island's. It turns the usual one into `FINEST_SEPARATION`.
pub const SEPARATION_FACTOR: f64 = 1e4;
/// The least tolerance of separation (empirical).
pub const FINEST_SEPARATION: f64 = 1e-8;
/// The largest tolerance of separation (empirical).
pub const ROUGHEST_SEPARATION: f64 = 1e-2;

// Multigrid.

/// No solid of fewer nodes has a factor that costs more than multigrid.
pub const MULTIGRID_NODES: usize = 10_000;
/// What one more iteration for each digit adds to a step, in operations of a factorization for each block of H, counted
/// in the order of minimum degree. A cube's step gave 1.5e4; the margin is for steps that solve often with one H.
pub const MULTIGRID_COST: f64 = 4e4;
/// The fewest iterations in which multigrid gains a digit.
pub const MULTIGRID_PACE: f64 = 3.0;
/// The error of multigrid's solves, over the solver's tolerance.
pub const MULTIGRID_PRECISION: f64 = 1e-2;
/// The error of a solve that only measures a residual. The energy errs by its square.
pub const MEASURED_RESIDUAL: f64 = 0.05;
