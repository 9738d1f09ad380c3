//! Writes a `Site` as the two files that `templates/web/nginx.conf` includes. A user's text is always one quoted word.

use super::api::{self, Backend};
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
        Some(Backend::Node) => &["proxy_pass http://architect_node", "proxy_set_header Host localhost:9090"],
        Some(Backend::Configurable) => &["include proxy_pass.conf"],
        None => {
            return [format!("= {}", api::PATH), format!("{}/", api::PATH)]
                .map(|it| location(&it, [NOT_FOUND]))
                .concat();
        }
    };
    let limits = site.limits.directives();
    location(api::PATH, destination.iter().copied().chain(limits.iter().map(String::as_str)))
}

fn files(site: &Site) -> String {
    let Some(content) = &site.content else { return String::new() };
    let index = format!("{}index.html", site.path);
    let fallback = [r"rewrite ^(.*/)$ $1index.html last".to_owned(), format!("try_files $uri {}", quoted(&index))];
    let fallback = if site.single_page { &fallback[..] } else { &[] };
    let mut text: String = (site.locations.iter())
        .map(|(start, serving)| location(&quoted(start), [fallback, &directives(serving)].concat()))
        .collect();
    // Without a location of its own, a missing index.html would fall back on itself for ever.
    let nearest = site.locations.iter().rfind(|(start, _)| index.starts_with(&***start));
    if let Some((_, serving)) = nearest.filter(|_| site.single_page) {
        text += &location(&matching(&Pattern::exact(&index)), directives(serving));
    }
    if content.path.is_empty() {
        // The application's directory holds the link to its logs.
        text += &location(&matching(&Pattern::prefix(&format!("{}logs/", site.path))), [NOT_FOUND]);
    }
    text
}

fn directives(serving: &Serving) -> Vec<String> {
    let headers = serving.headers.iter().map(|(folded, (name, value))| match folded.as_str() {
        // With add_header there would be two.
        "content-type" => format!("types {{}} default_type {}", quoted(value)),
        _ => format!("add_header {} {}", quoted(name), literal(value)),
    });
    headers.chain(serving.gzip_static.then(|| "gzip_static on".to_owned())).collect()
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
