//! What `APPLICATION_TYPE` says of the kind of application.

use clap::ValueEnum;

use super::variables::Variables;
use crate::input::metadata::Technology;
use crate::support::log::warning;

/// Each known word, with other spellings that people try for it.
const SPELLINGS: [(&str, &[&str]); 3] = [
    ("nodejs", &["nodejs", "node", "web", "webapp", "javascript", "js", "npm"]),
    ("doozer", &["doozer"]),
    ("java", &["java"]),
];

/// Any unknown word means Java, since BuildConfigs in use say `maven`. Such a word is given back too.
pub fn resolve(flag: Option<Technology>, variables: &Variables) -> (Option<Technology>, Option<String>) {
    let Some(word) = flag.is_none().then(|| variables.get("APPLICATION_TYPE")).flatten() else { return (flag, None) };
    if let Ok(known) = Technology::from_str(word, true) {
        return (Some(known), None);
    }
    if let Some(near) = near(word) {
        warning!("APPLICATION_TYPE={word} is no known type, and so means Java. Did you mean {near}?");
    }
    (Some(Technology::Java), Some(word.to_owned()))
}

fn near(word: &str) -> Option<&'static str> {
    let letters: String = word.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    let is_near = |spelling: &&str| strsim::osa_distance(spelling, &letters) <= spelling.len() / 3;
    SPELLINGS.into_iter().find(|(_, spellings)| spellings.iter().any(is_near)).map(|(known, _)| known)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_slip_is_near_a_known_word() {
        for (known, words) in [
            (Some("nodejs"), &["node", "nodjs", "Node.js", "node18", "JavaScript", "webb"][..]),
            (Some("doozer"), &["dozer"]),
            (Some("java"), &["jvaa", "java17"]),
            (None, &["maven", "gradle", "jar", "war", "kotlin", "Leveransepakke", "17"]),
        ] {
            words.iter().for_each(|word| assert_eq!(super::near(word), known, "{word}"));
        }
    }
}
