//! What the first bytes of a program say about the system that it needs.

use elf::abi;
use elf::endian::AnyEndian;
use elf::file::{Class, FileHeader, parse_ident};
use elf::segment::SegmentTable;

/// Linkers put the program headers and the loader's path on the first page.
pub const HEAD_BYTES: u64 = 4096;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// As a platform names it. `None` for a script, and for a processor that is not known here.
    pub architecture: Option<&'static str>,
    /// The dynamic loader or the program of a `#!` line, and then the one that `env` is told to look for.
    pub interpreters: Vec<String>,
}

impl Program {
    pub fn read(head: &[u8]) -> Self {
        Self::script(head).or_else(|| Self::binary(head)).unwrap_or_default()
    }

    fn script(head: &[u8]) -> Option<Self> {
        let line = head.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
        let mut words = str::from_utf8(line).ok()?.split_ascii_whitespace();
        let interpreter = words.next().filter(|path| path.starts_with('/'))?;
        let through_env =
            words.next().filter(|word| interpreter.ends_with("/env") && !word.starts_with('-') && !word.contains('='));
        Some(Self {
            architecture: None,
            interpreters: [interpreter].into_iter().chain(through_env).map(str::to_owned).collect(),
        })
    }

    fn binary(head: &[u8]) -> Option<Self> {
        let (ident, tail) = head.split_at_checked(abi::EI_NIDENT)?;
        let header = FileHeader::parse_tail(parse_ident::<AnyEndian>(ident).ok()?, tail).ok()?;
        let architecture = match (header.e_machine, header.endianness, header.class) {
            (abi::EM_X86_64, ..) => Some("amd64"),
            (abi::EM_386, ..) => Some("386"),
            (abi::EM_AARCH64, ..) => Some("arm64"),
            (abi::EM_ARM, ..) => Some("arm"),
            (abi::EM_PPC64, AnyEndian::Little, _) => Some("ppc64le"),
            (abi::EM_S390, _, Class::ELF64) => Some("s390x"),
            (abi::EM_RISCV, _, Class::ELF64) => Some("riscv64"),
            _ => None,
        };
        let from = |offset: u64| head.get(usize::try_from(offset).ok()?..);
        let loader = || {
            let segments = SegmentTable::new(header.endianness, header.class, from(header.e_phoff)?);
            let named = segments.iter().take(header.e_phnum.into()).find(|segment| segment.p_type == abi::PT_INTERP)?;
            let path = std::ffi::CStr::from_bytes_until_nul(from(named.p_offset)?).ok()?.to_str().ok()?;
            path.starts_with('/').then(|| path.to_owned())
        };
        Some(Self { architecture, interpreters: loader().into_iter().collect() })
    }
}

/// Why Linux cannot run a file that starts so, with the remedy.
pub fn why_not_runnable(head: &[u8]) -> Option<&'static str> {
    match head {
        [b'#', b'!', ..] | [0x7f, b'E', b'L', b'F', ..] => None,
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..=8, ..] => {
            Some("it is a program for macOS. Compile it for Linux")
        }
        [b'M', b'Z', ..] => Some("it is a program for Windows. Compile it for Linux"),
        _ => Some("it is no Linux program, and has no #! line. Add one, or put its interpreter before it"),
    }
}

/// Whether a program for one processor is known not to run on the other. Most 64-bit ones run their 32-bit forerunner's.
pub fn is_foreign_to(program: &str, platform: &str) -> bool {
    program != platform && !matches!((program, platform), ("386", "amd64") | ("arm", "arm64"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_names_its_interpreter_and_what_env_looks_for() {
        for (line, expected) in [
            ("#!/bin/sh -e\necho", &["/bin/sh"][..]),
            ("#! /usr/bin/env bash\n", &["/usr/bin/env", "bash"]),
            ("#!/usr/bin/env -S bash -e\n", &["/usr/bin/env"]),
            ("echo", &[]),
            ("\x7fELF", &[]),
        ] {
            assert_eq!(Program::read(line.as_bytes()).interpreters, expected);
        }
    }
}
