/* A program that needs nothing from its base: cc -static -o out/report report.c */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    const char *version = getenv("APP_VERSION");
    printf("version %s\n", version ? version : "unknown");
    for (int i = 0; i < argc; i++) {
        printf("[%s]\n", argv[i]);
    }
    return 0;
}
