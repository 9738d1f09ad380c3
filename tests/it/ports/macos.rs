//! No macOS binary can run here, so only its head is read.

use super::prepared;

#[test]
#[ignore = "make test-ports"]
fn each_binary_is_for_its_processor_and_loads_the_systems_frameworks() {
    for (variable, processor) in [("ARCHITECT_MAC_ARM", 12), ("ARCHITECT_MAC_INTEL", 7)] {
        let binary = std::fs::read(prepared(variable)).unwrap();
        assert_eq!(binary[..8], [0xcf, 0xfa, 0xed, 0xfe, processor, 0, 0, 1], "{variable}");
        let length = u32::from_le_bytes(binary[20..24].try_into().unwrap()) as usize;
        let load_commands = String::from_utf8_lossy(&binary[32..32 + length]);
        for name in ["CoreFoundation", "Security"] {
            assert!(load_commands.contains(&format!("/System/Library/Frameworks/{name}.framework/")), "{variable}");
        }
    }
}
