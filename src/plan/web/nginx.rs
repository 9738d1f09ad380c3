//! Writes a `Site` as the two files that `templates/web/nginx.conf` includes. A user's text is always one quoted word.

use super::api::{self, NodeBackend};
use super::location::Pattern;
use super::quoting::{literal, quoted};
use super::serving::Serving;
use super::site::Site;

const NOT_FOUND: &str = "return 404";

pub fn exclusions(site: &Site) -> String {
    site.exclusions.iter().map(|pattern| location(&matching(pattern), [NOT_FOUND])).collect()
}

pub fn site(site: &Site) -> String {
    [api(site), files(site), outside_files(site)].concat()
}

fn api(site: &Site) -> String {
    let destination: &[&str] = match site.backend {
        Some(NodeBackend::Node) => &["proxy_pass http://architect_node", "proxy_set_header Host $architect_host"],
        Some(NodeBackend::Configurable) => &["include proxy_pass.conf"],
        None => {
            // The site's own files are served here too, but a call to a backend never gets the front page.
            let has_files = site.content.as_ref().is_some_and(|content| !content.path.is_empty());
            let serving = site.locations.iter().rfind(|(start, _)| has_files && api::PATH.starts_with(&***start));
            let mut body = serving.map(|(_, serving)| directives(serving)).unwrap_or_default();
            body.push(NOT_FOUND.to_owned());
            return [format!("= {}", api::PATH), format!("{}/", api::PATH)].map(|it| location(&it, &body)).concat();
        }
    };
    let limits = site.limits.directives();
    let shared = [destination, &["include /u01/architect/proxy.conf"], &limits.each_ref().map(String::as_str)].concat();
    // X-Forwarded-Host is added only where it is absent. Copying it would also copy a client's X_Forwarded_Host,
    // which nginx's variables take for the same header and a router does not.
    let detour = ["error_page 418 = @first_proxy", r#"if ($http_x_forwarded_host = "") { return 418; }"#];
    location(api::PATH, detour.iter().chain(&shared))
        + &location("@first_proxy", shared.iter().chain(&["proxy_set_header X-Forwarded-Host $http_host"]))
}

fn files(site: &Site) -> String {
    let Some(content) = &site.content else { return String::new() };
    let mut text: String = (site.locations.iter())
        .map(|(start, serving)| location(&quoted(start), [directives(serving), unknown_path(site)].concat()))
        .collect();
    if content.path.is_empty() {
        // The application's directory holds the link to its logs.
        text += &location(&matching(&Pattern::prefix(&format!("{}logs/", site.path))), [NOT_FOUND]);
    }
    text
}

/// What follows when `files.conf` has found no file.
fn unknown_path(site: &Site) -> Vec<String> {
    let name = if site.single_page { "index.html" } else { "404.html" };
    let page = quoted(&format!("{}{name}", site.path));
    let answer = if site.single_page {
        format!("set $architect_vary \"Accept, Sec-Fetch-Dest\"; rewrite ^ {page} last;")
    } else {
        format!("error_page 404 {page}; {NOT_FOUND};")
    };
    vec![
        format!("if (!-f {}) {{ {NOT_FOUND}; }}", quoted(&format!("${{document_root}}{}{name}", site.path))),
        format!("if ($architect_wants_page) {{ {answer} }}"),
        NOT_FOUND.to_owned(),
    ]
}

fn directives(serving: &Serving) -> Vec<String> {
    // A bundler may leave only the compressed file.
    let gzip =
        ["gzip_static on", "if (-f $request_filename.gz) { break; }"].into_iter().filter(|_| serving.gzip_static);
    let headers = serving.headers().map(|(name, value)| {
        if name.eq_ignore_ascii_case("content-type") {
            // With add_header there would be two.
            format!("types {{}} default_type {}", quoted(value))
        } else {
            format!("add_header {} {}", quoted(name), literal(value))
        }
    });
    gzip.chain(["include /u01/architect/files.conf"]).map(str::to_owned).chain(headers).collect()
}

/// A health check may ask for the top of the site wherever the files are.
fn outside_files(site: &Site) -> String {
    let (hint, redirect) = match site.path.trim_end_matches('/') {
        _ if site.content.is_none() => (api::PATH, None),
        "" => return String::new(),
        bare => (&*site.path, Some(bare)),
    };
    let not_found = ["types {} default_type text/plain".to_owned(), format!("return 404 \"Not found. Try {hint}\\n\"")];
    let top = [&["if ($request_method = HEAD) { return 200; }".to_owned()], &not_found[..]].concat();
    let redirect =
        redirect.map(|bare| location(&format!("= {}", quoted(bare)), [format!("return 301 \"{bare}/$is_args$args\"")]));
    [location("= /", top), location("/", not_found), redirect.unwrap_or_default()].concat()
}

fn location(matcher: &str, directives: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let line = |directive: &str| format!("    {directive}{}\n", if directive.ends_with('}') { "" } else { ";" });
    let body: String = directives.into_iter().map(|directive| line(directive.as_ref())).collect();
    format!("location {matcher} {{\n{body}}}\n")
}

fn matching(pattern: &Pattern) -> String {
    format!("{} {}", if pattern.ignore_case { "~*" } else { "~" }, quoted(&pattern.expression))
}
