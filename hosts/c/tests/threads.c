/* Teem's threads and the host's. */
#include <dirent.h>
#include <pthread.h>
#include <unistd.h>

#include "check.h"

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *entry; (entry = readdir(tasks));) {
        count += entry->d_name[0] != '.';
    }
    closedir(tasks);
    return count;
}

/* The system lists a thread for a moment after it has been joined. */
static bool is_alone(void) {
    for (int tries = 0; tries < 5000 && count_threads() > 1; tries++) {
        usleep(1000);
    }
    return count_threads() == 1;
}

static TeemWorld start(const char *path, TeemThreads threads) {
    TeemWorld world;
    TeemScenarioDefinition scenario = teem_default_scenario();
    scenario.path = path;
    scenario.agents = 6000;
    scenario.threads = threads;
    OK(teem_scenario_start(&scenario, &world));
    return world;
}

static void step_and_pose(TeemWorld world) {
    TeemPoses poses;
    TeemViewDefinition view = teem_default_view();
    OK(teem_poses_create(&poses));
    for (int tick = 0; tick < 10; tick++) {
        OK(teem_scenario_step(world));
        OK(teem_world_pose(world, &view, poses));
    }
    OK(teem_poses_destroy(poses));
}

TEST(no_thread_outlives_the_last_world) {
    TeemLevel level;
    TeemLevelDefinition town = teem_default_level();
    town.path = data_file("levels/town/town.gltf");
    OK(teem_level_create(&town, &level));
    OK(teem_level_destroy(level));
    const char *scenarios[] = {"plaza", "battle", "city"};
    for (size_t index = 0; index < LENGTH(scenarios); index++) {
        TeemWorld world = start(scenarios[index], (TeemThreads){.count = index == 0 ? 3 : 0});
        step_and_pose(world);
        CHECK(count_threads() > 1);
        OK(teem_world_destroy(world));
        CHECK(is_alone());
    }
}

typedef struct {
    TeemWorld world;
    int runs;
} Host;

typedef struct {
    void (*task)(void *);
    void *work;
} Job;

static void *do_job(void *job) {
    ((Job *)job)->task(((Job *)job)->work);
    return NULL;
}

static void run(void *context, uint32_t count, void (*task)(void *), void *work) {
    Host *host = context;
    host->runs++;
    CHECK(teem_world_destroy(host->world) == TEEM_RESULT_BUSY);
    CHECK(teem_scenario_step(host->world) == TEEM_RESULT_BUSY);
    pthread_t threads[3];
    Job job = {task, work};
    CHECK(count <= LENGTH(threads));
    for (uint32_t index = 0; index < count; index++) {
        CHECK(pthread_create(&threads[index], NULL, do_job, &job) == 0);
    }
    for (uint32_t index = 0; index < count; index++) {
        pthread_join(threads[index], NULL);
    }
}

TEST(the_hosts_threads_give_the_same_bits_and_teem_starts_none) {
    Host host = {0};
    host.world = start("plaza", (TeemThreads){.count = 3, .run = run, .context = &host});
    step_and_pose(host.world);
    CHECK(host.runs > 10 && is_alone());
    TeemWorld alone = start("plaza", (TeemThreads){.count = 1});
    step_and_pose(alone);
    CHECK(hash_of(alone) == hash_of(host.world));
    OK(teem_world_destroy(alone));
    OK(teem_world_destroy(host.world));
}

static void *fail_elsewhere(void *unused) {
    CHECK(*teem_error_message() == 0);
    REFUSED(teem_poses_create(NULL), NULL, "poses");
    return unused;
}

TEST(each_thread_has_its_own_error) {
    REFUSED(teem_world_destroy((TeemWorld){0}), NULL, "world");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0);
    pthread_join(thread, NULL);
    CHECK(strcmp(teem_error_message(), "world is null") == 0);
}

static _Atomic bool is_over;

/* A scenario that loads a clip in the background, from a slow archive. Its context is whether a second group is added that fails. */
static int64_t read_slowly(void *context, const char *path, uint8_t *bytes, size_t capacity) {
    static const char FIRST[] =
        "[[group]]\npositions = [[0, 0]]\n"
        "clip_file = [{ file = 'Knight.glb', clip = 'Cheer', background = { frame_rate = 30, frames = 50 } }]\n";
    size_t size;
    char *file = NULL;
    if (strcmp(path, "slow.toml") == 0) {
        FILE *text = open_memstream(&file, &size);
        fprintf(text, "%s%s", FIRST, context ? "[[group]]\npositions = [[2, 0]]\ncharacter = 'Absent.glb'\n" : "");
        fclose(text);
    } else if (strcmp(path, "Knight.glb") == 0) {
        usleep(50000);
        file = read_file(getenv("TEEM_TEST_KNIGHT"), &size);
        CHECK(!is_over);
    } else {
        return -1;
    }
    if (capacity >= size) {
        memcpy(bytes, file, size);
    }
    free(file);
    return size;
}

TEST(the_hosts_archive_is_not_read_once_the_world_has_gone_or_failed_to_start) {
    setenv("TEEM_TEST_KNIGHT", data_file("gltf/KayKit/Knight.glb"), true);
    for (int fails = 0; fails < 2; fails++) {
        TeemWorld world;
        TeemScenarioDefinition scenario = teem_default_scenario();
        scenario.path = "slow.toml";
        scenario.files = (TeemFiles){.read = read_slowly, .context = fails ? &world : NULL};
        is_over = false;
        CHECK(teem_scenario_start(&scenario, &world) == (fails ? TEEM_RESULT_LOAD : TEEM_RESULT_OK));
        if (!fails) {
            TeemKind kind;
            size_t count;
            OK(teem_world_kinds(world, &kind, 1, &count));
            OK(teem_kind_remove(world, kind));
            OK(teem_world_destroy(world));
        }
        is_over = true;
        CHECK(is_alone());
    }
}
