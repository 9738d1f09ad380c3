package no.example.shop;

import java.io.InputStream;
import java.net.URL;
import java.util.Collections;
import java.util.Scanner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.stereotype.Component;

/** Prints what an application can tell of the way it was packed. Each such line starts with "shop". */
@SpringBootApplication(proxyBeanMethods = false)
public class Shop {
    /** Only a scan of the package finds it. */
    @Component
    static class Till {}

    public static void main(String[] args) throws Exception {
        ApplicationContext context = SpringApplication.run(Shop.class, args);
        System.out.println("shop tills: " + context.getBeansOfType(Till.class).size());
        System.out.println("shop greeting: " + context.getEnvironment().getProperty("greeting"));
        System.out.println("shop version: " + Shop.class.getPackage().getImplementationVersion());
        StringBuilder order = new StringBuilder();
        for (URL place : Collections.list(Shop.class.getClassLoader().getResources("place.txt"))) {
            try (InputStream text = place.openStream()) {
                order.append(' ').append(new Scanner(text).next());
            }
        }
        System.out.println("shop order:" + order);
        System.out.println("loader: " + Shop.class.getClassLoader().getClass().getSimpleName());
    }
}
