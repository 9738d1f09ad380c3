//! What a directory never brings into an image: version control, and the credentials of a developer's tools.

use std::path::Path;

use crate::support::log::step;

const VERSION_CONTROL: &str = ".bzr .fslckout .git .hg .jj .pijul .svn _darcs";
/// An application's own keystore or TLS key is not among these, since it could not start without.
const CREDENTIALS: &str = ".aws .azure .docker .dockercfg .dockerconfigjson .env .envrc .git-credentials .gnupg .gradle \
    .htpasswd .kube .my.cnf .netrc .npmrc .pgpass .pypirc .s3cfg .sentryclirc .ssh .terraform .terraformrc .vault-token \
    .yarnrc .yarnrc.yml _netrc cosign.key cosign.password id_dsa id_ecdsa id_ed25519 id_rsa kubeconfig";
/// Those that are known only by their directory.
const PLACED: [(&str, &[&str]); 3] = [
    (".m2", &["settings.xml", "settings-security.xml"]),
    (".mvn", &["settings.xml", "settings-security.xml"]),
    (".config", &["containers", "gcloud", "gh"]),
];
/// These hold no values, and some libraries read them at start.
const ENV_PATTERNS: [&str; 5] = ["defaults", "dist", "example", "sample", "template"];
const SHOWN: usize = 20;

/// Looks at the end of the path alone.
pub fn is_private(path: &Path) -> bool {
    let lower = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let name = lower(path);
    let is_in = |directory: &str| path.parent().is_some_and(|parent| lower(parent) == directory);
    // Only in capitals, since `cvs` is a package's name too.
    path.ends_with("CVS")
        || VERSION_CONTROL.split(' ').chain(CREDENTIALS.split(' ')).any(|known| known == name)
        || name.strip_prefix(".env.").is_some_and(|kind| !ENV_PATTERNS.contains(&kind))
        // Google's GitHub action leaves its login in the workspace.
        || name.starts_with("gha-creds-")
        || PLACED.iter().any(|(directory, names)| names.contains(&&*name) && is_in(directory))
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
            assert!(is_private(Path::new(path)), "{path}");
        }
        for path in
            [".gitignore", ".env.example", ".well-known", "conf/settings.xml", "conf/java.env", "org/cvs", "a.jks"]
        {
            assert!(!is_private(Path::new(path)), "{path}");
        }
    }
}
