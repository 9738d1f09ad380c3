package no.example;

import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.io.Reader;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Prints what the JVM was given as one line of JSON, then does what the variable ACTION says. */
public final class Inspector {
    public static void main(String[] args) throws Exception {
        Runtime runtime = Runtime.getRuntime();
        System.out.println("{\"options\":" + list(ManagementFactory.getRuntimeMXBean().getInputArguments())
                + ",\"args\":" + list(Arrays.asList(args))
                + ",\"env\":" + map(System.getenv())
                + ",\"properties\":" + map(System.getProperties())
                + ",\"resource\":" + quote(String.valueOf(Inspector.class.getResource("/contested.txt")))
                + ",\"heap\":" + runtime.maxMemory()
                + ",\"processors\":" + runtime.availableProcessors() + "}");

        switch (System.getenv().getOrDefault("ACTION", "")) {
            case "wait":
                runtime.addShutdownHook(new Thread(Inspector::slowHook));
                System.out.println("waiting");
                Thread.sleep(Long.MAX_VALUE);
                break;
            case "exhaust":
                System.out.println(new long[1 << 28].length);
                break;
            case "fetch":
                System.out.println("fetched " + (char) new URL(args[0]).openStream().read());
                break;
            case "log":
                Logs.samples();
                break;
            case "flood":
                Logs.flood();
                break;
            case "access":
                printAccess();
                break;
            case "listen":
                listen();
                break;
            default:
        }
    }

    /** Stands in for the Jolokia and OpenTelemetry agents. */
    public static void premain(String options) {
        System.out.println("agent " + options);
    }

    public static void agentmain(String options, Instrumentation jvm) {
        System.out.println("launcher agent, retransforms: " + jvm.isRetransformClassesSupported());
    }

    /** By reflection, since this is compiled for Java 8. */
    private static void printAccess() throws Exception {
        System.out.println("from the boot class path: " + (Logger.class.getClassLoader() == null));
        try {
            Class<?> module = Class.forName("java.lang.Module");
            Object own = Class.class.getMethod("getModule").invoke(Inspector.class);
            Object base = Class.class.getMethod("getModule").invoke(Object.class);
            for (String name : new String[] {"java.lang", "java.util", "java.io", "sun.nio.ch"}) {
                Object opens = module.getMethod("isOpen", String.class, module).invoke(base, name, own);
                Object exports = module.getMethod("isExported", String.class, module).invoke(base, name, own);
                System.out.println("opens " + name + ": " + opens + ", exports: " + exports);
            }
            System.out.println("native access: " + module.getMethod("isNativeAccessEnabled").invoke(own));
        } catch (ClassNotFoundException | NoSuchMethodException tooOld) {
            System.out.println("no more in this Java");
        }
    }

    private static void listen() throws Exception {
        ServerSocket server = new ServerSocket(8080, 50, InetAddress.getByName(System.getenv("ADDRESS")));
        List<Socket> open = new ArrayList<>();
        System.out.println("listening");
        while (true) {
            Socket client = server.accept();
            open.add(client);
            String request = new BufferedReader(new InputStreamReader(client.getInputStream())).readLine();
            if (request == null) {
                client.close();
            } else if (request.contains("/hang")) {
                System.out.println("hanging");
            } else {
                client.getOutputStream().write("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n".getBytes("UTF-8"));
            }
        }
    }

    private static void slowHook() {
        System.out.println("hook began");
        try {
            Thread.sleep(500);
        } catch (InterruptedException e) {
            return;
        }
        System.out.println("hook finished");
    }

    private static final class Logs {
        private static final Logger LOG = LoggerFactory.getLogger("no.example.Logs");

        static void samples() {
            LOG.debug("a detail");
            LOG.info("two\r\nlines, bl\u00e5b\u00e6r");
            LOG.error("it broke", new IllegalStateException("the cause"));
        }

        /** Logback looks at the file's size only now and then, so the clock must move too. */
        static void flood() throws InterruptedException {
            char[] line = new char[1 << 20];
            Arrays.fill(line, 'x');
            for (int i = 0; i < 100000 && !new File("/u01/logs/application.log.1").exists(); i++) {
                LOG.info(i < 11 ? new String(line) : "more");
                Thread.sleep(5);
            }
        }
    }

    private static String list(Collection<String> items) {
        return items.stream().map(Inspector::quote).collect(Collectors.joining(",", "[", "]"));
    }

    private static String map(Map<?, ?> map) {
        return map.entrySet().stream()
                .map(entry -> quote(entry.getKey().toString()) + ":" + quote(entry.getValue().toString()))
                .collect(Collectors.joining(",", "{", "}"));
    }

    private static String quote(String text) {
        StringBuilder out = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            boolean plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
            out.append(plain ? String.valueOf(c) : "\\u" + Integer.toHexString(0x10000 + c).substring(1));
        }
        return out.append('"').toString();
    }

    /** Prints each file as java.util.Properties reads it: a line of JSON, or null when it is refused. */
    public static final class ReadProperties {
        public static void main(String[] files) throws Exception {
            for (String file : files) {
                Properties properties = new Properties();
                try (Reader reader = Files.newBufferedReader(Paths.get(file))) {
                    properties.load(reader);
                    // Half a surrogate pair has no UTF-8 form, and becomes what Java makes of it.
                    Map<String, String> encodable = new HashMap<>();
                    for (String key : properties.stringPropertyNames()) {
                        encodable.put(encodable(key), encodable(properties.getProperty(key)));
                    }
                    System.out.println(map(encodable));
                } catch (IllegalArgumentException malformed) {
                    System.out.println("null");
                }
            }
        }

        private static String encodable(String text) throws Exception {
            return new String(text.getBytes("UTF-8"), "UTF-8");
        }
    }
}
