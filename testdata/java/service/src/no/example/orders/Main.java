package no.example.orders;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A small HTTP service with a management port, which logs through logback. */
public final class Main {
    private static final Logger LOG = LoggerFactory.getLogger(Main.class);
    private static volatile boolean draining;

    public static void main(String[] args) throws IOException {
        HttpServer service = listen(setting("HTTP_PORT", "8080"));
        service.createContext("/", exchange -> {
            LOG.debug("{} {}", exchange.getRequestMethod(), exchange.getRequestURI());
            reply(exchange, 200, setting("GREETING", "Hello") + " from orders " + setting("APP_VERSION", "unknown"));
        });

        HttpServer management = listen(setting("MANAGEMENT_HTTP_PORT", "8081"));
        management.createContext("/health", exchange -> reply(exchange, draining ? 503 : 200, draining ? "DOWN" : "UP"));
        management.createContext("/drain", exchange -> {
            draining = true;
            reply(exchange, 200, "Draining");
        });

        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            service.stop(0);
            management.stop(0);
            LOG.info("Stopped");
        }, "shutdown"));
        service.start();
        management.start();
        LOG.info("Listening on port {}", service.getAddress().getPort());
    }

    private static HttpServer listen(String port) throws IOException {
        return HttpServer.create(new InetSocketAddress(Integer.parseInt(port)), 0);
    }

    private static String setting(String name, String fallback) {
        return System.getenv().getOrDefault(name, fallback);
    }

    private static void reply(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = (text + "\n").getBytes(StandardCharsets.UTF_8);
        exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
        exchange.sendResponseHeaders(status, body.length);
        try (OutputStream out = exchange.getResponseBody()) {
            out.write(body);
        }
    }
}
