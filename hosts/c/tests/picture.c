/* The example's picture has the crowd where skinning the full meshes on the CPU puts it. */
#include <SDL.h>

#include "../examples/crowd/camera.h"
#include "check.h"

static bool is_covered[HEIGHT][WIDTH];

/* As x and z, a point's place in the picture. Its y is how far ahead it is. */
static TeemVec3 project(TeemVec3 point, const TeemViewDefinition *view, const float *matrix) {
    float from_eye[] = {point.x - view->eye.x, point.y - view->eye.y, point.z - view->eye.z};
    float clip[4] = {0};
    for (int index = 0; index < 12; index++) {
        clip[index % 4] += matrix[index] * from_eye[index / 4];
    }
    return (TeemVec3){(1 + clip[0] / clip[3]) * WIDTH / 2, clip[3], (1 - clip[1] / clip[3]) * HEIGHT / 2};
}

static void cover(const TeemVec3 corners[3]) {
    TeemVec3 a = corners[0];
    TeemVec3 b = corners[1];
    TeemVec3 c = corners[2];
    for (int y = fmaxf(fminf(a.z, fminf(b.z, c.z)), 0); y < fminf(fmaxf(a.z, fmaxf(b.z, c.z)), HEIGHT); y++) {
        for (int x = fmaxf(fminf(a.x, fminf(b.x, c.x)), 0); x < fminf(fmaxf(a.x, fmaxf(b.x, c.x)), WIDTH); x++) {
            int on_the_left = 0;
            for (int edge = 0; edge < 3; edge++) {
                TeemVec3 from = corners[edge];
                TeemVec3 to = corners[(edge + 1) % 3];
                on_the_left += (to.x - from.x) * (y + 0.5f - from.z) > (to.z - from.z) * (x + 0.5f - from.x);
            }
            /* A pixel is inside if it is on the same side of all three edges. */
            is_covered[y][x] |= on_the_left % 3 == 0;
        }
    }
}

static void cover_batch(TeemWorld world, const TeemBatch *batch) {
    TeemViewDefinition view = camera_view(0);
    TeemMatrix matrix = camera_matrix(&view);
    TeemCharacter character;
    TeemLooks looks;
    OK(teem_kind_character(world, batch->kind, &character));
    OK(teem_character_looks(character, &looks));
    for (size_t member = 0; member < batch->count; member++) {
        const TeemJointMatrix *pose = batch->joints + member * batch->joints_per_pose;
        const TeemMesh *mesh = looks.meshes;
        for (const TeemPart *part = mesh->parts; part < mesh->parts + mesh->part_count; part++) {
            TeemVec3 corners[3];
            for (size_t index = 0; index < part->index_count && !(batch->instances[member].hidden_parts & part->bit); index++) {
                TeemVec3 point = skinned(&part->vertices[part->indices[index]], pose, &batch->instances[member]);
                corners[index % 3] = project(point, &view, matrix.values);
                if (index % 3 == 2 && corners[0].y > 1) {
                    cover(corners);
                }
            }
        }
    }
    OK(teem_character_destroy(character));
}

static void check_picture(const char *character) {
    char command[8192];
    snprintf(command, sizeof command, "\"$TEEM_TEST_CROWD\" walkers.toml --screenshot \"$TEEM_TEST_PICTURE\" %s '%s'",
             character ? "--character" : "", character ? character : "walkers.toml");
    CHECK(system(command) == 0);
    TeemWorld world;
    TeemScenarioDefinition scenario = teem_default_scenario();
    scenario.path = "walkers.toml";
    scenario.character = character;
    OK(teem_scenario_start(&scenario, &world));
    final_hash(world);
    TeemPoses poses;
    TeemViewDefinition everyone = teem_default_view();
    TeemBatch batches[4];
    size_t count;
    OK(teem_poses_create(&poses));
    OK(teem_world_pose(world, &everyone, poses));
    OK(teem_poses_batches(poses, batches, LENGTH(batches), &count));
    memset(is_covered, 0, sizeof is_covered);
    for (size_t index = 0; index < count; index++) {
        cover_batch(world, &batches[index]);
    }

    SDL_Surface *picture = SDL_LoadBMP(getenv("TEEM_TEST_PICTURE"));
    CHECK(picture && picture->w == WIDTH && picture->h == HEIGHT && picture->format->BytesPerPixel == 3);
    const uint8_t *sky = picture->pixels;
    int both = 0;
    int either = 0;
    int reddish = 0;
    for (int index = 0; index < WIDTH * HEIGHT; index++) {
        const uint8_t *pixel = sky + index / WIDTH * picture->pitch + index % WIDTH * 3;
        bool is_drawn = memcmp(pixel, sky, 3) != 0;
        both += is_drawn && is_covered[index / WIDTH][index % WIDTH];
        either += is_drawn || is_covered[index / WIDTH][index % WIDTH];
        reddish += pixel[2] > pixel[0] + 30;
    }
    fprintf(stderr, "  %d pixels of crowd, %.1f%% in both, %.1f%% reddish\n", either, 100.0 * both / either, 100.0 * reddish / either);
    /* Coarser meshes and shared poses may each move an edge by a pixel. With no dyes or textures, all would be grey. */
    CHECK(either > WIDTH * HEIGHT / 20 && both > either * 0.9 && reddish > either / 50);
    SDL_FreeSurface(picture);
    OK(teem_poses_destroy(poses));
    OK(teem_world_destroy(world));
}

TEST(the_example_draws_the_built_in_person) {
    check_picture(NULL);
}

TEST(the_example_draws_a_textured_character) {
    check_picture(data_file("gltf/KayKit/Knight.glb"));
}
