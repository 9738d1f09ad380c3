//! Registries as they are in the field.
