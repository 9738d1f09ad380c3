//! Which module of the JDK holds a class.

/// A module, and how the names of its classes start. The first that fits counts.
const MODULES: [(&str, &str); 24] = [
    ("java.compiler", "javax/annotation/processing/ javax/lang/model/ javax/tools/"),
    ("java.datatransfer", "java/awt/datatransfer/"),
    ("java.desktop", "java/applet/ java/awt/ java/beans/ javax/imageio/ javax/print/ javax/sound/ javax/swing/"),
    ("java.instrument", "java/lang/instrument/"),
    ("java.logging", "java/util/logging/"),
    ("java.management.rmi", "javax/management/remote/rmi/"),
    ("java.management", "java/lang/management/ javax/management/"),
    ("java.naming", "javax/naming/"),
    ("java.net.http", "java/net/http/"),
    ("java.prefs", "java/util/prefs/"),
    ("java.rmi", "java/rmi/ javax/rmi/ssl/"),
    ("java.scripting", "javax/script/"),
    ("java.security.jgss", "javax/security/auth/kerberos/ org/ietf/jgss/"),
    ("java.security.sasl", "javax/security/sasl/"),
    ("java.sql.rowset", "javax/sql/rowset/"),
    ("java.sql", "java/sql/ javax/sql/"),
    ("java.transaction.xa", "javax/transaction/xa/"),
    ("java.xml.crypto", "javax/xml/crypto/"),
    (
        "java.xml",
        "javax/xml/datatype/ javax/xml/namespace/ javax/xml/parsers/ javax/xml/stream/ javax/xml/transform/ \
         javax/xml/validation/ javax/xml/xpath/ org/w3c/dom/ org/xml/sax/",
    ),
    ("jdk.httpserver", "com/sun/net/httpserver/"),
    ("jdk.jfr", "jdk/jfr/"),
    ("jdk.management", "com/sun/management/"),
    ("jdk.net", "jdk/net/"),
    ("jdk.unsupported", "sun/misc/Signal sun/misc/Unsafe"),
];
/// Later Javas have dropped these, so an application may bring their classes itself.
const DROPPED: [(&str, &str); 5] = [
    ("java.activation", "javax/activation/"),
    ("java.corba", "org/omg/"),
    ("java.xml.bind", "javax/xml/bind/"),
    ("java.xml.ws", "javax/jws/ javax/xml/soap/ javax/xml/ws/"),
    ("jdk.scripting.nashorn", "jdk/nashorn/"),
];
/// What these libraries cannot start without.
const OF_LIBRARIES: [(&str, &[&str]); 2] = [("spring-context", &["java.desktop"]), ("tomcat-embed-core", OF_TOMCAT)];
pub const OF_TOMCAT: &[&str] = &["java.logging", "java.management", "java.naming"];

/// `None` for `java.base`, and for what is not the JDK's.
pub fn module_of(class: &str) -> Option<&'static str> {
    let mut all = MODULES.iter().chain(&DROPPED);
    all.find(|(_, starts)| starts.split_whitespace().any(|start| class.starts_with(start))).map(|(module, _)| *module)
}

pub fn of_library(name: &str) -> &'static [&'static str] {
    OF_LIBRARIES.iter().find(|(library, _)| *library == name).map_or(&[], |(_, modules)| modules)
}

pub fn is_dropped(module: &str) -> bool {
    DROPPED.iter().any(|(dropped, _)| *dropped == module)
}

/// Java 8 has no modules, and the classes of all but this one.
pub fn is_in_java_8(module: &str) -> bool {
    module != "java.net.http"
}
