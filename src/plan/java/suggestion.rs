//! A public base that an application can start on.

use crate::image::record::Needs;
use crate::input::bundle::{Bundle, EntryPoint};

/// Those with long-term support.
const JAVAS: [u32; 5] = [8, 11, 17, 21, 25];

/// The end of a sentence.
pub fn suggested_base(bundle: &Bundle, needs: &Needs) -> String {
    let compiled = needs.java.iter().flat_map(|need| need.own.iter().chain(&need.library));
    let needed = compiled.map(|compiled| compiled.java).max().unwrap_or(JAVAS[0]);
    let java = JAVAS.into_iter().find(|java| *java >= needed).unwrap_or(needed);
    match &bundle.application {
        Some(application) if application.entry == EntryPoint::Tomcat => format!(
            "--from docker.io/library/tomcat:10.1-jre{}, or tomcat:9.0-jre{java} if it uses javax.servlet.",
            java.max(JAVAS[1])
        ),
        _ => format!("--from docker.io/library/eclipse-temurin:{java}-jre."),
    }
}
