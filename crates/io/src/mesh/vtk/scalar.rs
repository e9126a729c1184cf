//! The types of the values in VTK's arrays.

use crate::mesh::scan::Encoding;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Signed,
    Unsigned,
    Real,
}

#[derive(Clone, Copy)]
pub struct Scalar {
    class: Class,
    pub width: usize,
}

impl Scalar {
    pub const INT: Self = Self { class: Class::Signed, width: 4 };

    /// By its name in either format.
    pub fn named(name: &str) -> Result<Self, String> {
        let lower = name.to_ascii_lowercase();
        let (class, width) = match lower.strip_prefix("vtktype").unwrap_or(&lower) {
            "int8" | "char" | "signed_char" => (Class::Signed, 1),
            "int16" | "short" => (Class::Signed, 2),
            // The legacy format narrows identifiers to 32 bits.
            "int32" | "int" | "vtkidtype" => (Class::Signed, 4),
            "int64" | "long" => (Class::Signed, 8),
            "uint8" | "unsigned_char" => (Class::Unsigned, 1),
            "uint16" | "unsigned_short" => (Class::Unsigned, 2),
            "uint32" | "unsigned_int" => (Class::Unsigned, 4),
            "uint64" | "unsigned_long" => (Class::Unsigned, 8),
            "float32" | "float" => (Class::Real, 4),
            "float64" | "double" => (Class::Real, 8),
            _ => return Err(format!("arrays of type `{name}` cannot be read; save the mesh without this one")),
        };
        Ok(Self { class, width })
    }

    pub fn is_integer(self) -> bool {
        self.class != Class::Real
    }

    pub fn decode(self, bytes: &[u8], order: Encoding) -> Vec<f64> {
        let value = |bytes| match self.class {
            Class::Signed => order.signed(bytes) as f64,
            Class::Unsigned => order.unsigned(bytes) as f64,
            Class::Real => order.real(bytes),
        };
        bytes.chunks_exact(self.width).map(value).collect()
    }
}
