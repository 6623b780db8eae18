#include <stdio.h>
#include <stdlib.h>
#include <teem.h>

enum { COUNT = 1000 };

static void check(TeemResult result) {
    if (result != TEEM_RESULT_OK) {
        fprintf(stderr, "%s\n", teem_error_message());
        exit(1);
    }
}

int main(void) {
    TeemWorld world;
    TeemWorldDefinition settings = teem_default_world();
    check(teem_world_create(&settings, &world));

    TeemKind people;
    TeemKindDefinition kind = teem_default_kind();
    check(teem_kind_add(world, &kind, &people));

    static TeemSpawnDefinition spawns[COUNT];
    static TeemHandle handles[COUNT];
    for (int index = 0; index < COUNT; index++) {
        spawns[index] = teem_default_spawn();
        spawns[index].position = (TeemVec3){index % 40, 0, index / 40};
        spawns[index].goal = (TeemGoal){.kind = TEEM_GOAL_KIND_DIRECTION, .direction = {1, 0}};
    }
    check(teem_world_spawn(world, people, spawns, COUNT, handles));

    static TeemVec3 positions[COUNT];
    for (int tick = 0; tick < 60; tick++) {
        check(teem_world_step(world, 1.0f / 30));
        check(teem_column_read(world, TEEM_COLUMN_POSITION, positions, COUNT, sizeof *positions));
    }
    printf("the first has walked %.1f m\n", positions[0].x);
    check(teem_world_destroy(world));
}
