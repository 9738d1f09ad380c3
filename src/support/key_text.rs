//! Tells a key from other text, so that one which stands in the wrong place is refused before a message can quote it.

const PRIVATE_MARK: &str = "PRIVATE KEY-----";
/// How the DER of a key starts in Base64, and how a whole PEM file does, as in a Kubernetes Secret.
const BASE64_STARTS: [&str; 4] = ["MI", "MH", "MC4", "LS0tLS1CRUdJT"];
/// The shortest key, of Ed25519, fills one line of PEM.
const SHORTEST: usize = 64;

/// For the value of a flag or a variable.
pub fn is_pasted(value: &str) -> bool {
    let is_base64 = |letter: char| letter.is_ascii_alphanumeric() || "+/= \r\n".contains(letter);
    let is_bare = value.len() >= SHORTEST && BASE64_STARTS.iter().any(|start| value.starts_with(start));
    value.contains(PRIVATE_MARK) || is_bare && value.chars().all(is_base64)
}

/// For a file's text. JSON or YAML that has a key among its values is none.
pub fn is_key_file(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("-----BEGIN") && line.replace('\u{a0}', " ").contains(PRIVATE_MARK))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_known_with_or_without_its_frame_and_a_path_is_none() {
        let body = format!("MIGH{}", "Ag+/".repeat(20));
        let framed = format!("-----BEGIN EC PRIVATE KEY-----\n{body}\n-----END EC PRIVATE KEY-----\n");
        assert!(is_pasted(&framed) && is_pasted(&body) && is_key_file(&format!("Bag Attributes\n{framed}")));
        assert!(!is_pasted("MIT") && !is_pasted(&format!("{body}/ca.pem")) && !is_pasted(&format!("/{body}")));
        assert!(!is_key_file(&format!("key: |\n  {}", framed.replace('\n', "\n  "))));
    }
}
