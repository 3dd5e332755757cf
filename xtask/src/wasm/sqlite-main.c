// Runs the SQL in the first argument on a database in memory, and prints the rows.

#include <stdio.h>

#include "sqlite3.h"

static int print_row(void *unused, int count, char **values, char **names) {
    for (int i = 0; i < count; i++) {
        printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
    }
    return 0;
}

int main(int argc, char **argv) {
    sqlite3 *database;
    if (argc != 2 || sqlite3_open(":memory:", &database) != SQLITE_OK) return 2;
    if (sqlite3_exec(database, argv[1], print_row, NULL, NULL) != SQLITE_OK) {
        fprintf(stderr, "%s\n", sqlite3_errmsg(database));
        return 1;
    }
    return sqlite3_close(database);
}
