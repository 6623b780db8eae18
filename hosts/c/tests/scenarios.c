/* Scenarios, snapshots and the host's own files. */
#include "check.h"

/* That of `teem run walkers.toml`. */
static uint64_t commands_hash(void) {
    CHECK(getenv("TEEM_TEST_HASH"));
    return strtoull(getenv("TEEM_TEST_HASH"), NULL, 16);
}

TEST(a_scenario_gives_the_commands_hash_even_through_a_snapshot) {
    TeemWorld world;
    TeemScenarioDefinition scenario = teem_default_scenario();
    scenario.path = "walkers.toml";
    OK(teem_scenario_start(&scenario, &world));
    REFUSED(teem_world_step(world, 0.1f), INVALID, "world");
    for (int tick = 0; tick < 50; tick++) {
        OK(teem_scenario_step(world));
    }
    TeemSnapshot snapshot;
    OK(teem_snapshot_create(world, &snapshot));
    CHECK(final_hash(world) == commands_hash());
    size_t count;
    OK(teem_scenario_handles(world, NULL, 0, &count));
    CHECK(count == 250);
    OK(teem_world_destroy(world));

    TeemScenarioDefinition saved = teem_default_scenario();
    OK(teem_snapshot_bytes(snapshot, &saved.snapshot, &saved.snapshot_size));
    OK(teem_scenario_start(&saved, &world));
    OK(teem_snapshot_destroy(snapshot));
    CHECK(final_hash(world) == commands_hash());
    OK(teem_world_destroy(world));

    scenario.has_seed = true;
    OK(teem_scenario_start(&scenario, &world));
    CHECK(final_hash(world) != commands_hash());
    add_people(world);
    REFUSED(teem_snapshot_create(world, &snapshot), SNAPSHOT, "world");
    OK(teem_world_destroy(world));
}

TEST(a_restored_world_goes_on_to_the_same_bits) {
    TeemWorld world = plain_world();
    spawn_one(world, add_people(world), (TeemVec3){0}, reach(5, 5));
    TeemSnapshot snapshot;
    OK(teem_snapshot_create(world, &snapshot));
    step(world, 30);

    TeemWorld twin = plain_world();
    add_people(twin);
    const uint8_t *bytes;
    size_t size;
    OK(teem_snapshot_bytes(snapshot, &bytes, &size));
    OK(teem_world_restore(twin, bytes, size));
    CHECK(hash_of(twin) != hash_of(world));
    step(twin, 30);
    CHECK(hash_of(twin) == hash_of(world));
    OK(teem_snapshot_destroy(snapshot));
    OK(teem_world_destroy(twin));
    OK(teem_world_destroy(world));
}

/* Stands for an archive, whose top is the folder `context`. */
static int64_t read_archive(void *context, const char *path, uint8_t *bytes, size_t capacity) {
    char full[4096];
    snprintf(full, sizeof full, "%s/%s", (const char *)context, path);
    size_t size;
    char *file = read_file(full, &size);
    if (!file) {
        return -1;
    }
    if (capacity >= size) {
        memcpy(bytes, file, size);
    }
    free(file);
    return size;
}

TEST(files_come_from_the_hosts_archive) {
    TeemFiles files = {.read = read_archive, .context = getenv("TEEM_TEST_DATA")};
    TeemLevel level;
    TeemLevelDefinition town = teem_default_level();
    town.path = "levels/town/town.gltf";
    town.files = files;
    OK(teem_level_create(&town, &level));
    size_t corners;
    OK(teem_level_triangles(level, NULL, 0, &corners));
    CHECK(corners > 10000);
    OK(teem_level_destroy(level));

    TeemWorld world;
    TeemScenarioDefinition scenario = teem_default_scenario();
    scenario.path = "walkers.toml";
    scenario.files = files;
    CHECK(teem_scenario_start(&scenario, &world) == TEEM_RESULT_LOAD);
    scenario.path = "tests/walkers.toml";
    scenario.files.context = "..";
    OK(teem_scenario_start(&scenario, &world));
    CHECK(final_hash(world) == commands_hash());
    OK(teem_world_destroy(world));
}
