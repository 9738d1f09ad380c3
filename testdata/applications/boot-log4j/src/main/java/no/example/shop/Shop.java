package no.example.shop;

import org.apache.logging.log4j.LogManager;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
@RestController
public class Shop {
    public static void main(String[] arguments) {
        SpringApplication.run(Shop.class, arguments);
    }

    /** A Log4j with Log4Shell replaces the lookup in this message. */
    @GetMapping("/log")
    String log() {
        var logger = LogManager.getLogger(Shop.class);
        logger.info("looked up: {}", "${upper:yes}");
        return logger.getClass().getPackage().getImplementationVersion();
    }
}
