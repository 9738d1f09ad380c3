//! The Task's steps, filled in as Tekton does and run on Architect's image.

use super::project::{DIR, Project, template};
use crate::openshift::builder_image::BUILDER_IMAGE;
use crate::support::*;
use serde_json::{Value, json};

const RESULTS: [&str; 2] = ["IMAGE_URL", "IMAGE_DIGEST"];

/// Runs the steps until one fails, and gives the last one's outcome. The logins are a workspace, or else in the home.
fn run_task(project: &Project, params: &Value, has_workspace: bool) -> Outcome {
    let task = template("tekton-task.yaml")["spec"].take();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut known = vec![
        ("workspaces.source.path".to_owned(), json!("/workspace/source")),
        ("workspaces.dockerconfig.path".into(), json!(if has_workspace { "/workspace/dockerconfig" } else { "" })),
    ];
    for param in list(&task["params"]) {
        let name = param["name"].as_str().unwrap();
        let whole = if param["type"] == "array" { "[*]" } else { "" };
        known.push((format!("params.{name}{whole}"), params.get(name).unwrap_or(&param["default"]).clone()));
    }
    for result in list(&task["results"]) {
        let name = result["name"].as_str().unwrap();
        known.push((format!("results.{name}.path"), json!(format!("/tekton/results/{name}"))));
    }
    let fill = |text: &Value| -> Vec<String> {
        let mut text = text.as_str().unwrap().to_owned();
        for (name, value) in &known {
            match value.as_str() {
                Some(value) => text = text.replace(&format!("$({name})"), value),
                None if text == format!("$({name})") => return serde_json::from_value(value.clone()).unwrap(),
                None => {}
            }
        }
        vec![text]
    };

    let (shared, results) = (&task["stepTemplate"], project.dir.dir("results"));
    output_of(tool("chmod").args(["777", &results]));
    let logins = Login::PUSH.config(&project.registry.host).to_string();
    let mut last = None;
    for step in list(&task["steps"]) {
        let mut run = (BUILDER_IMAGE.run().network("host").mount(&project.dir.path(DIR), "/workspace/source"))
            .flag(format!("--volume={results}:/tekton/results"))
            .flag(format!("--user={}", shared["securityContext"]["runAsUser"]))
            .flag("--cap-drop=all")
            .flag(format!("--entrypoint={}", step["command"]))
            .flag(format!("--workdir={}", fill(step.get("workingDir").unwrap_or(&json!("/")))[0]));
        run = match has_workspace {
            true => run.files("/workspace/dockerconfig", &[(".dockerconfigjson", &logins)]),
            false => run.files("/tekton/home", &[(".docker/config.json", &logins)]),
        };
        for variable in [list(&shared["env"]), list(&step["env"])].concat() {
            run = run.env(variable["name"].as_str().unwrap(), &fill(&variable["value"])[0]);
        }
        if last.insert(run.args(list(&step["args"]).iter().flat_map(fill)).output()).status != Some(0) {
            break;
        }
    }
    last.unwrap()
}

#[test]
fn the_task_takes_its_params_as_text_and_writes_both_results() {
    let project = Project::new(Auth::Basic);
    let (manifest, class) = (b"Main-Class: shop.Main\n", b"\xca\xfe\xba\xbe\0\0\0\x3d");
    let app = bundle::zip([("META-INF/MANIFEST.MF", 0o644, &manifest[..]), ("shop/Main.class", 0o644, class)]);
    let results = || RESULTS.map(|name| project.dir.read(&format!("results/{name}")));
    let mut params = json!({"IMAGE": project.output.name, "BASE_IMAGE": project.base});

    run_task(&project, &params, true).fails(2, &["target"]);
    project.write("target/orders-1.2.3.jar", &app);
    run_task(&project, &params, true).ok();
    assert_eq!(results(), [project.output.name.clone(), project.released("1.2.3")]);

    let odd = "-it's \"$HOME\"; `id` *";
    project.write(&format!("{odd}/app.jar"), &app);
    params["ARTIFACT"] = json!(format!("{odd}/app.jar"));
    params["ARGS"] = json!(["--app-version", "1.3.0", format!("--label=note={odd}")]);
    run_task(&project, &params, false).ok().hides(&["dockerconfigjson"]);
    assert_eq!(results(), [project.output.name.clone(), project.released("1.3.0")]);
    assert_eq!(project.output.image("latest").label("note"), Some(odd));
}
