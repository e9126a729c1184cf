//! The keywords of Abaqus and CalculiX that do not shape the mesh. Names are in capitals, without blanks.

/// Those that change no answer.
const IDLE: &str = "ASSEMBLY ENDASSEMBLY HEADING PREPRINT RESTART OUTPUT NODEOUTPUT ELEMENTOUTPUT CONTACTOUTPUT \
    ENERGYOUTPUT NODEPRINT ELPRINT CONTACTPRINT SECTIONPRINT NODEFILE ELFILE CONTACTFILE FILEFORMAT MONITOR PRINT ENDSTEP";

/// Those whose data may look like nodes, elements or the members of a set, though they have no parameter.
const PLAIN: &str = "BOUNDARY CLOAD DLOAD DSLOAD CFLUX DFLUX DSFLUX FILM RADIATE TEMPERATURE FIELD EQUATION MPC ELASTIC \
    PLASTIC HYPERELASTIC DENSITY EXPANSION CONDUCTIVITY SPECIFICHEAT DAMPING FRICTION NORMAL NODALTHICKNESS RELEASE STATIC \
    DYNAMIC FREQUENCY BUCKLE HEATTRANSFER RETAINEDNODALDOFS TRANSVERSESHEARSTIFFNESS VALUESATINFINITY FASTENER GAP";

const MESH: [&str; 9] = ["NODE", "ELEMENT", "NSET", "ELSET", "SURFACE", "INCLUDE", "INSTANCE", "PART", "SYSTEM"];

pub fn is_idle(name: &str) -> bool {
    IDLE.split(' ').any(|known| known == name)
}

pub fn is_known(name: &str) -> bool {
    is_idle(name) || PLAIN.split(' ').any(|known| known == name)
}

/// The keyword of the mesh that is one slip of the hand away.
pub fn meant(name: &str) -> Option<&'static str> {
    MESH.into_iter().find(|known| strsim::osa_distance(name, known) == 1)
}
