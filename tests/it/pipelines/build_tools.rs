//! Maven and Gradle call Architect.

use super::project::{Project, QUICK_JVM, snippet};
use crate::support::*;

#[test]
fn maven_pushes_the_jar_that_it_has_built() {
    let project = Project::new(Auth::None).with_pom(&snippet("xml"));
    let mut mvn = project.command("mvn");
    mvn.args(["verify", "-Pimage", &format!("-Dimage.base={}", project.base)]);
    output_of(mvn.arg(format!("-Dimage.name={}", project.output.name)));
    project.released("1.2.3");
}

#[test]
fn gradle_pushes_the_distribution_that_it_has_built() {
    let project = Project::new(Auth::None);
    let build = "plugins { id \"application\" }\nversion = \"1.2.3\"\napplication { mainClass = \"shop.Main\" }\n";
    project.write("build.gradle", format!("{build}{}", snippet("groovy")));
    project.write("settings.gradle", "rootProject.name = 'orders'");
    project.write("gradle.properties", format!("org.gradle.jvmargs={QUICK_JVM}"));
    let mut gradle = project.command("gradle");
    gradle.env("JAVA_HOME", jdk(21)).env("GRADLE_USER_HOME", project.dir.path("gradle")).env("JAVA_OPTS", QUICK_JVM);
    gradle.args(["image", "--offline", "--no-daemon", "--configuration-cache", "--warning-mode=fail"]);
    output_of(gradle.args([format!("-PimageBase={}", project.base), format!("-PimageName={}", project.output.name)]));
    project.released("1.2.3");
}
