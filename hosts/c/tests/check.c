#include "check.h"

static struct {
    const char *name;
    void (*run)(void);
} tests[64];
static size_t test_count;

void add_test(const char *name, void (*test)(void)) {
    CHECK(test_count < LENGTH(tests));
    tests[test_count].name = name;
    tests[test_count++].run = test;
}

int main(void) {
    CHECK(test_count > 0);
    for (size_t index = 0; index < test_count; index++) {
        fprintf(stderr, "test %s\n", tests[index].name);
        tests[index].run();
    }
    return 0;
}

const char *data_file(const char *name) {
    static char path[4096];
    CHECK(getenv("TEEM_TEST_DATA"));
    snprintf(path, sizeof path, "%s/%s", getenv("TEEM_TEST_DATA"), name);
    return path;
}

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        return NULL;
    }
    char *bytes = NULL;
    FILE *copy = open_memstream(&bytes, size);
    char block[4096];
    for (size_t count; (count = fread(block, 1, sizeof block, file));) {
        fwrite(block, 1, count, copy);
    }
    bool has_failed = ferror(file);
    fclose(copy);
    fclose(file);
    if (has_failed) {
        free(bytes);
        return NULL;
    }
    return bytes;
}

TeemWorld plain_world(void) {
    TeemWorld world;
    TeemWorldDefinition definition = teem_default_world();
    OK(teem_world_create(&definition, &world));
    return world;
}

TeemKind add_people(TeemWorld world) {
    TeemKind kind;
    TeemKindDefinition definition = teem_default_kind();
    OK(teem_kind_add(world, &definition, &kind));
    return kind;
}

TeemHandle spawn_one(TeemWorld world, TeemKind kind, TeemVec3 position, TeemGoal goal) {
    TeemHandle handle;
    TeemSpawnDefinition spawn = teem_default_spawn();
    spawn.position = position;
    spawn.goal = goal;
    OK(teem_world_spawn(world, kind, &spawn, 1, &handle));
    return handle;
}

TeemVec3 position_of(TeemWorld world, TeemHandle handle) {
    TeemVec3 position;
    OK(teem_column_read_some(world, TEEM_COLUMN_POSITION, &handle, &position, 1, sizeof position));
    return position;
}

void step(TeemWorld world, int ticks) {
    for (int tick = 0; tick < ticks; tick++) {
        OK(teem_world_step(world, 1.0f / 30));
    }
}

TeemEvent step_until(TeemWorld world, TeemEventKind kind) {
    for (int tick = 0;; tick++) {
        CHECK(tick < 60 * 30);
        step(world, 1);
        TeemEvent events[256];
        size_t count;
        OK(teem_world_events(world, events, LENGTH(events), &count));
        for (size_t index = 0; index < count; index++) {
            if (events[index].kind == kind) {
                return events[index];
            }
        }
    }
}

uint64_t hash_of(TeemWorld world) {
    uint64_t hash;
    OK(teem_world_hash(world, &hash));
    return hash;
}

uint64_t final_hash(TeemWorld world) {
    for (;;) {
        TeemScenarioInfo info;
        OK(teem_scenario_info(world, &info));
        if (info.is_finished) {
            return hash_of(world);
        }
        OK(teem_scenario_step(world));
    }
}

static TeemVec3 cross(TeemVec3 a, TeemVec3 b) {
    return (TeemVec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static TeemVec3 add_scaled(TeemVec3 a, TeemVec3 b, float scale) {
    return (TeemVec3){a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale};
}

TeemVec3 skinned(const TeemVertex *vertex, const TeemJointMatrix *pose, const TeemInstance *member) {
    float sum[3] = {0};
    TeemVec3 at = vertex->position;
    for (int influence = 0; influence < 4; influence++) {
        for (int axis = 0; axis < 3; axis++) {
            const float *row = pose[vertex->joints[influence]].rows + axis * 4;
            sum[axis] += vertex->weights[influence] * (row[0] * at.x + row[1] * at.y + row[2] * at.z + row[3]);
        }
    }
    TeemVec3 local = {sum[0], sum[1], sum[2]};
    TeemVec3 axis = {member->rotation.x, member->rotation.y, member->rotation.z};
    TeemVec3 turned = add_scaled(local, cross(axis, add_scaled(cross(axis, local), local, member->rotation.w)), 2);
    return add_scaled(member->position, turned, member->scale);
}
