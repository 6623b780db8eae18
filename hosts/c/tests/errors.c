/* Wrong arguments get an error that names them, and change nothing. */
#include "check.h"

TEST(stale_and_null_ids_are_refused) {
    TeemWorld old = plain_world();
    OK(teem_world_destroy(old));
    TeemWorld world = plain_world();
    REFUSED(teem_world_step(old, 0.1f), STALE, "world");
    REFUSED(teem_world_destroy(old), STALE, "world");
    REFUSED(teem_world_step((TeemWorld){0}, 0.1f), NULL, "world");
    REFUSED(teem_poses_destroy((TeemPoses){world.bits}), STALE, "poses");
    for (int bit = 0; bit < 64; bit++) {
        CHECK(teem_world_step((TeemWorld){world.bits ^ 1ull << bit}, 0.1f) == TEEM_RESULT_STALE);
    }

    TeemKind kind = add_people(world);
    TeemHandle gone = spawn_one(world, kind, (TeemVec3){0}, (TeemGoal){0});
    OK(teem_world_despawn(world, &gone, 1));
    TeemHandle heir = spawn_one(world, kind, (TeemVec3){0}, (TeemGoal){0});
    CHECK(teem_world_despawn(world, &gone, 1) == TEEM_RESULT_STALE);
    CHECK(teem_world_contains(world, heir) && !teem_world_contains(world, gone));
    REFUSED(teem_kind_remove(world, (TeemKind){0}), NULL, "kind");
    OK(teem_kind_remove(world, kind));
    CHECK(teem_kind_remove(world, kind) != TEEM_RESULT_OK);
    OK(teem_world_destroy(world));
}

TEST(null_pointers_are_refused) {
    TeemWorld world = plain_world();
    TeemKind kind = add_people(world);
    TeemHandle one = spawn_one(world, kind, (TeemVec3){0}, (TeemGoal){0});
    uint64_t before = hash_of(world);
    TeemWorldDefinition settings = teem_default_world();
    TeemSpawnDefinition spawn = teem_default_spawn();
    TeemScenarioDefinition scenario = teem_default_scenario();
    TeemModel model;
    TeemWorld other;
    size_t count;
    REFUSED(teem_world_create(NULL, &other), NULL, "definition");
    REFUSED(teem_world_create(&settings, NULL), NULL, "world");
    REFUSED(teem_world_defaults(NULL, sizeof settings), NULL, "definition");
    REFUSED(teem_scenario_start(&scenario, &other), NULL, "path");
    REFUSED(teem_model_load(NULL, NULL, &model), NULL, "path");
    REFUSED(teem_world_spawn(world, kind, NULL, 1, &one), NULL, "spawns");
    REFUSED(teem_world_spawn(world, kind, &spawn, 1, NULL), NULL, "handles");
    REFUSED(teem_column_read(world, TEEM_COLUMN_SPEED, NULL, 1, sizeof(float)), NULL, "values");
    REFUSED(teem_world_events(world, NULL, 4, &count), NULL, "events");
    REFUSED(teem_world_events(world, NULL, 0, NULL), NULL, "count");
    REFUSED(teem_stop_action(world, one, NULL), NULL, "name");
    REFUSED(teem_world_restore(world, NULL, 10), NULL, "bytes");
    OK(teem_world_spawn(world, kind, NULL, 0, NULL));
    CHECK(hash_of(world) == before);
    OK(teem_world_destroy(world));
}

TEST(wrong_sizes_and_values_are_refused) {
    TeemWorld world = plain_world();
    TeemKind kind = add_people(world);
    TeemSpawnDefinition spawns[2] = {teem_default_spawn()};
    TeemHandle handles[2];
    REFUSED(teem_world_spawn(world, kind, spawns, 2, handles), INVALID, "spawns.1.size");
    spawns[1] = teem_default_spawn();
    spawns[1].goal.kind = 99;
    REFUSED(teem_world_spawn(world, kind, spawns, 2, handles), INVALID, "spawns.1.goal.kind");
    spawns[1].goal.kind = TEEM_GOAL_KIND_STAND;
    spawns[1].speed = NAN;
    REFUSED(teem_world_spawn(world, kind, spawns, 2, handles), INVALID, "spawns.1.speed");
    REFUSED(teem_world_spawn(world, kind, spawns, SIZE_MAX, handles), INVALID, "handles");
    spawns[1].speed = 1;
    OK(teem_world_spawn(world, kind, spawns, 2, handles));

    TeemVec3 positions[3];
    CHECK(teem_column_read(world, TEEM_COLUMN_POSITION, positions, 3, sizeof *positions) == TEEM_RESULT_INVALID);
    REFUSED(teem_column_read(world, TEEM_COLUMN_POSITION, positions, 2, sizeof(float)), INVALID, "value_size");
    REFUSED(teem_column_read(world, TEEM_COLUMN_POSITION, (char *)positions + 1, 2, sizeof *positions), INVALID, "values");
    REFUSED(teem_column_read(world, 500, positions, 2, sizeof *positions), INVALID, "column");
    REFUSED(teem_column_write(world, TEEM_COLUMN_HANDLE, handles, 2, sizeof *handles), INVALID, "column");
    REFUSED(teem_column_write(world, TEEM_COLUMN_SPEED, (float[]){1, -1}, 2, sizeof(float)), INVALID, "speed.1");
    REFUSED(teem_stop_action(world, handles[0], "\xff"), INVALID, "name");
    REFUSED(teem_stop_action(world, handles[0], "wavy"), UNKNOWN, "action");
    CHECK(teem_world_step(world, INFINITY) == TEEM_RESULT_INVALID);
    CHECK(teem_world_restore(world, (const uint8_t *)"not a snapshot", 14) == TEEM_RESULT_SNAPSHOT);

    OK(teem_world_despawn(world, handles, 2));
    step(world, 1);
    TeemEvent event;
    size_t count;
    REFUSED(teem_world_events(world, &event, 1, &count), TOO_SMALL, "events");
    CHECK(count >= 2);
    OK(teem_world_destroy(world));
}

TEST(a_missing_file_is_named) {
    TeemModel model;
    CHECK(teem_model_load("nowhere/Hero.glb", NULL, &model) == TEEM_RESULT_LOAD);
    CHECK(strstr(teem_error_message(), "nowhere/Hero.glb"));
}
