//! Reads the Java command out of a script that Gradle or Maven's appassembler wrote. Nothing is run.
//!
//! Teams patch these scripts, and starting without a patch would be another application. So a script counts as
//! understood only if it holds nothing that those tools would not write.

use crate::input::bundle::DIRECTORY;
use crate::support::error::{Result, input};
use crate::support::words;

/// Every word in the lines that the tools write, from Gradle 4 on. A patch has a word of its own, such as a command or a path.
const WORDS: &str = "0 1 2 3 4 5 6 7 8 9 _ a alnum an and arg args args0 args1 args2 args3 args4 args5 args6 args7 args8 available \
    basename be bin c cannot case cd command config correctly could Could CurrentJDK CYGWIN d Darwin defined descriptor dev die dir \
    directory dirname do done e echo egrep elif else environment eq Error ERROR esac etc eval execute exit expr false fi file find \
    for found Frameworks framework g gentoo gradle GRADLE_CYGPATTERN h H home Home icns icon if in installation invalid is java Java \
    java_home JavaVM jre L ld libexec Library limit location match max maxdepth maximum media mindepth MINGW MSYS n n1 name ne no \
    NONSTOP not null o of P path PATH Please printf pwd PWD query r release s save sed set sh shift soft System the then to tr true \
    type ulimit uname Using usr v variable version Versions warn We which while x xargs Xdock your z 1s DEFAULT_JVM_OPTS JAVA_OPTS";
/// What the tools set on their way to find Java and their own directory.
const INCIDENTAL: &str = "APP_ARGS APP_BASE_NAME APP_HOME APP_NAME BASEDIR CHECK CHECK2 GRADLE_OPTS HOME JAVACMD JAVA_HOME \
    JAVA_VERSION MAX_FD MAX_FD_LIMIT OURCYGPATTERN PRG PRGDIR ROOTDIRS ROOTDIRSRAW SAVED SEP app_path arg cygwin darwin i link \
    ls msys nonstop t";
/// What the command is made of. Each may be set once.
const TELLING: [&str; 4] = ["CLASSPATH", "DEFAULT_JVM_OPTS", "JARPATH", "REPO"];
/// The appassembler's lines that have no effect unless a variable is set from outside.
const IDLE: [&str; 4] = [
    "REPO=",
    "ENDORSED_DIR=",
    "CLASSPATH=$BASEDIR/$ENDORSED_DIR/*:$CLASSPATH",
    "CLASSPATH=$CLASSPATH_PREFIX:$CLASSPATH",
];
const GRADLE_OPTIONS: &str = "$DEFAULT_JVM_OPTS $JAVA_OPTS $";
const ARGUMENTS: &str = "$@";

#[derive(Debug, PartialEq)]
pub struct JavaCommand {
    pub main: Main,
    pub options: Vec<String>,
    /// Such as `ORDERS_OPTS`.
    pub options_variable: Option<String>,
    pub arguments: Vec<String>,
    pub is_by_gradle: bool,
}

/// With paths as they are in the image.
#[derive(Debug, PartialEq)]
pub enum Main {
    Class { class: String, class_path: Vec<String> },
    Jar(String),
}

/// The error says what stands in the way. `name` is that of the script's file.
pub fn understand(script: &str, name: &str) -> Result<JavaCommand> {
    let script = script.replace("\\\n", " ");
    let lines: Vec<&str> =
        script.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    if !lines.last().is_some_and(|line| line.starts_with("exec \"$JAVACMD\" ")) {
        return Err(input!("it is not as Gradle or Maven's appassembler writes it"));
    }
    let options_variable = lines.iter().find_map(|line| line.split_once(GRADLE_OPTIONS)?.1.split([' ', '"']).next());
    let options_variable = options_variable.filter(|name| words::is_variable_name(name));
    let given = [("APP_HOME", DIRECTORY), ("BASEDIR", DIRECTORY), ("APP_BASE_NAME", name), ("APP_ARGS", ARGUMENTS)];
    let mut values: Vec<(&str, String)> = given.map(|(name, value)| (name, value.to_owned())).into();
    let mut commands = Vec::new();
    for line in lines.iter().copied().filter(|line| !IDLE.contains(line) && !line.contains("cygpath")) {
        if let Some((name, text)) = line.split_once('=').filter(|(name, _)| TELLING.contains(name)) {
            if values.iter().any(|(known, _)| *known == name) {
                return Err(input!("it sets {name} more than once"));
            }
            let value = expand(text, &values)?;
            if value.len() > 1 {
                return Err(input!("it gives {name} several words"));
            }
            values.push((name, value.concat()));
        } else if let Some(command) = java_command(line) {
            commands.push(command);
        } else if line != r#"exec "$JAVACMD" "$@""# && !line.starts_with("APP_NAME=") {
            check_is_usual(line, options_variable)?;
        }
    }
    let [command] = &commands[..] else { return Err(input!("it has no single command with -classpath or -jar")) };

    let defaults = values.iter().position(|(name, _)| *name == "DEFAULT_JVM_OPTS").map(|place| values.remove(place).1);
    // Gradle's scripts have read this text a second time in several ways, which differ on these characters.
    if defaults.as_ref().is_some_and(|text| text.contains(['$', '`', '\\'])) {
        return Err(input!("its DEFAULT_JVM_OPTS holds $, ` or \\"));
    }
    let from_outside = ["DEFAULT_JVM_OPTS", "JAVA_OPTS"].into_iter().chain(options_variable);
    values.extend(from_outside.map(|name| (name, String::new())));
    let mut options = words::split(defaults.as_deref().unwrap_or_default())?;
    let (main, arguments) = take_apart(expand(command, &values)?, &mut options)?;
    Ok(JavaCommand {
        main,
        options,
        options_variable: options_variable.map(str::to_owned),
        arguments,
        is_by_gradle: defaults.is_some(),
    })
}

fn expand(text: &str, values: &[(&str, String)]) -> Result<Vec<String>> {
    if text.contains('`') || text.contains("$(") {
        return Err(input!("it runs a command to find Java's arguments"));
    }
    words::expand(text, &values.iter().map(|(name, value)| (*name, value.as_str())).collect::<Vec<_>>())
}

/// The arguments for `java`, if this line has them.
fn java_command(line: &str) -> Option<String> {
    // What `eval` reads again has its quotes escaped.
    let evaluated = line.strip_prefix("eval set -- ").map(|rest| rest.replace("\"\\\"", "\"").replace("\\\"\"", "\""));
    let plain = ["set -- ", "exec \"$JAVACMD\" "].iter().find_map(|start| line.strip_prefix(start)).map(str::to_owned);
    evaluated.or(plain).filter(|rest| rest.split_whitespace().any(|word| ["-classpath", "-cp", "-jar"].contains(&word)))
}

fn check_is_usual(line: &str, options_variable: Option<&str>) -> Result<()> {
    let is_among = |list: &str, word: &str| list.split_whitespace().any(|known| known == word);
    let code = line.split(" #").next().unwrap_or(line).trim_end();
    let parts: Vec<&str> = code.split_whitespace().collect();
    let mut assigned = parts.iter().filter_map(|part| Some(part.split_once('=')?.0.trim_end_matches('+')));
    if let Some(name) = assigned.find(|name| words::is_variable_name(name) && !is_among(INCIDENTAL, name)) {
        return Err(input!("it sets {name}"));
    }
    let is_known = |word: &str| {
        word.is_empty() || is_among(WORDS, word) || is_among(INCIDENTAL, word) || options_variable == Some(word)
    };
    let first = parts.first().copied().unwrap_or_default();
    // These could be patched with the tools' own words.
    let is_patched = match first {
        "cd" => !["$PRG", "$SAVED", "\"$0\"", "$APP_HOME"].iter().any(|place| code.contains(place)),
        "set" => code != r#"set -- "$@" "$arg""#,
        "printf" => code.contains(GRADLE_OPTIONS) && parts.len() != 6,
        "ulimit" => !code.contains("$MAX_FD"),
        _ => {
            parts.contains(&".") || first.starts_with("JAVA") && (code.contains("APP_HOME") || code.contains("BASEDIR"))
        }
    };
    if is_patched || !code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').all(is_known) {
        return Err(input!("it has the line {:?}", code.chars().take(60).collect::<String>()));
    }
    Ok(())
}

/// Gives what is run and the application's arguments, and adds to `options`.
fn take_apart(mut words: Vec<String>, options: &mut Vec<String>) -> Result<(Main, Vec<String>)> {
    if words.pop().as_deref() != Some(ARGUMENTS) {
        return Err(input!("its command does not end with the script's own arguments"));
    }
    // No one knows the process's number before it starts.
    let mut words = words.into_iter().filter(|word| !word.is_empty() && word != "-Dapp.pid=$$");
    let mut class_path = Vec::new();
    let main = loop {
        let word = words.next().ok_or_else(|| input!("its command has no main class"))?;
        match word.as_str() {
            "-classpath" | "-cp" => {
                class_path = words
                    .next()
                    .unwrap_or_default()
                    .split(':')
                    .filter(|it| !it.is_empty())
                    .map(str::to_owned)
                    .collect();
            }
            "-jar" => break Main::Jar(words.next().unwrap_or_default()),
            "--module" | "-m" | "--module-path" | "-p" => return Err(input!("it starts a module")),
            "--add-opens" | "--add-exports" | "--add-modules" | "--add-reads" | "--enable-native-access" => {
                options.push(format!("{word}={}", words.next().unwrap_or_default()));
            }
            _ if word.starts_with('-') => options.push(word),
            _ if word.chars().all(|it| it.is_alphanumeric() || "._$".contains(it)) => {
                break Main::Class { class: word, class_path };
            }
            _ => return Err(input!("its command has {word:?} where the main class belongs")),
        }
    };
    let arguments: Vec<String> = words.collect();
    match options.iter().chain(&arguments).find(|word| word.contains('$') || word.starts_with(['<', '>', '|', '&'])) {
        Some(word) => Err(input!("its command has {word:?}, which takes a shell")),
        None => Ok((main, arguments)),
    }
}
