//! The image's JVM options that bear on an archive.

use crate::support::error::{Result, input};

/// With these the JVM uses another archive, or none.
const RIVALS: [&str; 11] = [
    "-Xshare:off",
    "-Xverify:all",
    "-XX:+BytecodeVerificationLocal",
    "-XX:SharedArchiveFile",
    "-XX:AOT",
    "-Xbootclasspath",
    "-Djava.system.class.loader",
    "--patch-module",
    "--limit-modules",
    "--upgrade-module-path",
    "-XX:-UseCompressedClassPointers",
];
/// With these the JVM takes no archive of linked classes. `command.awk` has the same list, for the deployment's options.
const AGAINST_LINKING: &str = "-javaagent -agent -Xrun --add- --enable-native-access --illegal- --module-path -Djava.security.manager \
    -Dcom.sun.management -XX:StartFlightRecording -XX:+UseZGC";
/// These decide how objects lie in memory, so they must be the same when the archive is made.
const LAYOUT: [&str; 5] = [
    "UnlockExperimentalVMOptions",
    "UseCompressedOops",
    "UseCompactObjectHeaders",
    "CompactStrings",
    "ObjectAlignmentInBytes",
];
/// From here on, a pointer does not fit in 32 bits.
const LARGE_HEAP: u64 = 32 << 30;

/// Those to make the archive with. No other is passed on, since one such as `-javaagent` would run the application's code.
pub fn for_archive(given: &[String]) -> Result<Vec<String>> {
    if let Some(rival) = RIVALS.iter().find(|rival| given.iter().any(|option| option.starts_with(*rival))) {
        return Err(input!("the JVM would not use the archive with the option {rival}. Remove that option"));
    }
    let is_layout = |option: &&String| {
        let name = option.strip_prefix("-XX:").and_then(|rest| rest.trim_start_matches(['+', '-']).split('=').next());
        name.is_some_and(|name| LAYOUT.contains(&name)) && !option.contains('$')
    };
    let mut options: Vec<String> = given.iter().filter(is_layout).cloned().collect();
    let heap = given.iter().rev().find_map(|it| it.strip_prefix("-Xmx").or(it.strip_prefix("-XX:MaxHeapSize=")));
    let has_zgc = given.iter().rfind(|option| option.ends_with("UseZGC")).is_some_and(|last| last == "-XX:+UseZGC");
    let is_aligned_anew = options.iter().any(|option| option.contains("ObjectAlignmentInBytes"));
    if has_zgc || (heap.and_then(bytes) >= Some(LARGE_HEAP) && !is_aligned_anew) {
        options.push("-XX:-UseCompressedOops".to_owned());
    }
    Ok(options)
}

pub fn allow_linking(given: &[String]) -> bool {
    !given.iter().any(|option| AGAINST_LINKING.split_whitespace().any(|start| option.starts_with(start)))
}

fn bytes(size: &str) -> Option<u64> {
    let (number, unit) = size.split_at(size.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(size.len()));
    let power = ["", "k", "m", "g", "t"].iter().position(|known| unit.eq_ignore_ascii_case(known))?;
    Some(number.parse::<u64>().ok()?.saturating_mul(1 << (10 * power)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_layout_of_objects_reaches_the_dump() {
        let chosen = |given: &str| for_archive(&Vec::from_iter(given.split(' ').map(str::to_owned)));
        for (given, expected) in [
            ("-javaagent:a.jar -Dsecret=1 -Xmx31g -XX:OnError=x", ""),
            ("-XX:+UseCompactObjectHeaders -XX:+UseZGC -XX:-UseZGC", "-XX:+UseCompactObjectHeaders"),
            ("-XX:+UseZGC", "-XX:-UseCompressedOops"),
            ("-Xmx1g -Xmx32768M", "-XX:-UseCompressedOops"),
        ] {
            assert_eq!(chosen(given).unwrap().join(" "), expected);
        }
        assert!(chosen("-XX:AOTCache=app.aot").unwrap_err().message.contains("-XX:AOT"));
    }

    #[test]
    fn agents_and_changes_to_the_modules_rule_out_linked_classes() {
        let allows = |option: &str| allow_linking(&["-Xmx1g".to_owned(), option.to_owned()]);
        for option in ["-javaagent:a.jar", "-agentlib:jdwp", "--add-opens=a/b=c", "--illegal-native-access=deny"] {
            assert!(!allows(option), "{option}");
        }
        assert!(allows("-Dagent=-javaagent") && allows("-XX:-UseZGC"));
    }
}
