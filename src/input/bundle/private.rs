//! What a directory never brings into an image: version control, and the credentials of a developer's tools.

use std::path::Path;

use crate::support::log::step;

const VERSION_CONTROL: &str = ".bzr .fslckout .git .hg .jj .pijul .svn _darcs";
/// Files or directories. An application's own keystore or TLS key is in no list, since it could not start without.
const HIDDEN: &str = ".aws .azure .docker .dockercfg .dockerconfigjson .env .envrc .git-credentials .gnupg .gradle \
    .htpasswd .kube .my.cnf .netrc .npmrc .pgpass .pypirc .s3cfg .secrets .sentryclirc .ssh .terraform .terraformrc \
    .vault-token .yarnrc .yarnrc.yml";
/// Files only, since a Java package may have such a name.
const FILES: [&str; 4] = ["_netrc", "cosign.key", "cosign.password", "kubeconfig"];
const SSH_KEYS: [&str; 4] = ["id_dsa", "id_ecdsa", "id_ed25519", "id_rsa"];
/// As in `prod.env`. Others, such as `java.env`, are read by start scripts.
const ENV_STEMS: &str = "credentials dev development local prod production qa secret secrets stage staging test";
const BACKUP_ENDINGS: [&str; 8] = ["~", ".backup", ".bak", ".copy", ".old", ".orig", ".save", ".swp"];
/// Those that are known only by their directory.
const PLACED: [(&str, &[&str]); 3] = [
    (".m2", &["settings.xml", "settings-security.xml"]),
    (".mvn", &["settings.xml", "settings-security.xml"]),
    (".config", &["containers", "gcloud", "gh"]),
];
/// These hold no values, and some libraries read them at start.
const ENV_PATTERNS: [&str; 5] = ["defaults", "dist", "example", "sample", "template"];
const JOINTS: [char; 3] = ['.', '-', '_'];
const SHOWN: usize = 20;

/// Looks at the end of the path. The questions are asked only where the name leaves a doubt.
pub fn is_private(path: &Path, is_directory: impl Fn() -> bool, holds: impl Fn(&str) -> bool) -> bool {
    let lower = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let name = lower(path);
    let name = original_of(&name);
    let is_in = |directory: &str| path.parent().is_some_and(|parent| lower(parent) == directory);
    path.file_name().and_then(|name| name.to_str()).is_some_and(is_version_control)
        || VERSION_CONTROL.split(' ').chain(HIDDEN.split(' ')).any(|known| known == name)
        || is_variant_of_env(name)
        || is_private_file(name) && !is_directory()
        // A bare repository.
        || name.ends_with(".git") && holds("HEAD")
        || PLACED.iter().any(|(directory, names)| names.contains(&name) && is_in(directory))
}

pub fn is_private_on_disk(path: &Path) -> bool {
    is_private(path, || path.is_dir(), |name| path.join(name).is_file())
}

pub fn is_version_control(name: &str) -> bool {
    // Only in capitals, since `cvs` is a package's name too.
    name == "CVS" || VERSION_CONTROL.split(' ').any(|known| known.eq_ignore_ascii_case(name))
}

/// A backup holds what its original does.
fn original_of(mut name: &str) -> &str {
    while let Some(shorter) = BACKUP_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)) {
        name = shorter;
    }
    name.trim_matches('#')
}

fn is_variant_of_env(name: &str) -> bool {
    let kind = name.strip_prefix(".env").and_then(|rest| rest.strip_prefix(JOINTS));
    kind.and_then(|kind| kind.rsplit(JOINTS).next()).is_some_and(|last| !ENV_PATTERNS.contains(&last))
}

fn is_private_file(name: &str) -> bool {
    // With an extension it is something else, such as the public half.
    let is_suffix = |rest: &str| rest.is_empty() || rest.starts_with(['-', '_']) && !rest.contains('.');
    FILES.contains(&name)
        || SSH_KEYS.iter().filter_map(|key| name.strip_prefix(key)).any(is_suffix)
        || name.strip_suffix(".env").is_some_and(|stem| ENV_STEMS.split(' ').any(|known| known == stem))
        || name.ends_with(".tfstate")
        || name.starts_with('.') && name.ends_with("_history")
        // Google's GitHub action leaves its login in the workspace.
        || name.starts_with("gha-creds-")
}

pub fn tell_left_out(root: &Path, names: &[String]) {
    if names.is_empty() {
        return;
    }
    let more = names.get(SHOWN..).filter(|more| !more.is_empty()).map(|more| format!(" and {} more", more.len()));
    step!(
        "Left out of {}, as version control or credentials: {}{}. If the application needs such a file, name it with --add",
        root.display(),
        names[..names.len().min(SHOWN)].join(", "),
        more.unwrap_or_default()
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tools_files_are_private_and_the_applications_own_are_not() {
        for path in [".git", "a/b/.svn", "a/CVS", ".ENV", ".env.production", "a/.npmrc", "/h/.m2/settings.xml"] {
            assert!(is_private(Path::new(path), || false, |_| false), "{path}");
        }
        for path in
            [".gitignore", ".env.example", ".well-known", "conf/settings.xml", "conf/java.env", "org/cvs", "a.jks"]
        {
            assert!(!is_private(Path::new(path), || false, |_| false), "{path}");
        }
    }
}
