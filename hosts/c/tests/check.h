/* What the tests share. */
#ifndef CHECK_H
#define CHECK_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teem.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

#define CHECK(condition)                                                                                     \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fprintf(stderr, "%s:%d: %s\n  last error, at \"%s\": %s\n", __FILE__, __LINE__, #condition,     \
                    teem_error_place(), teem_error_message());                                               \
            exit(1);                                                                                         \
        }                                                                                                    \
    } while (0)

#define OK(call) CHECK((call) == TEEM_RESULT_OK)

/* The call fails with this code, and names this place. */
#define REFUSED(call, code, place) \
    CHECK((call) == TEEM_RESULT_##code && strcmp(teem_error_place(), place) == 0 && *teem_error_message())

/* Defines a test, which the program runs. */
#define TEST(name)                                                            \
    static void name(void);                                                   \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); } \
    static void name(void)

void add_test(const char *name, void (*test)(void));

/* A path in the folder of outside data. It lasts until the next call. */
const char *data_file(const char *name);
/* The whole of a file, with a zero after it, to free. It is null if there is none. */
char *read_file(const char *path, size_t *size);

TeemWorld plain_world(void);
TeemKind add_people(TeemWorld world);
TeemHandle spawn_one(TeemWorld world, TeemKind kind, TeemVec3 position, TeemGoal goal);
TeemVec3 position_of(TeemWorld world, TeemHandle handle);
void step(TeemWorld world, int ticks);
/* Steps until an event of this kind, for at most a minute. */
TeemEvent step_until(TeemWorld world, TeemEventKind kind);
uint64_t hash_of(TeemWorld world);
/* That of a scenario's world, at its end. */
uint64_t final_hash(TeemWorld world);

static inline TeemGoal reach(float x, float z) {
    return (TeemGoal){.kind = TEEM_GOAL_KIND_REACH, .area = {.min = {x - 0.5f, z - 0.5f}, .max = {x + 0.5f, z + 0.5f}}};
}

static inline float distance(TeemVec3 a, TeemVec3 b) {
    return hypotf(hypotf(a.x - b.x, a.y - b.y), a.z - b.z);
}

/* Where a vertex is in the world: the plain sum that shaders are held to. */
TeemVec3 skinned(const TeemVertex *vertex, const TeemJointMatrix *pose, const TeemInstance *member);

#endif
