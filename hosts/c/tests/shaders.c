/* The GLSL and the HLSL skin as the CPU does. `run` has translated both into GLSL that OpenGL takes. */
#define GL_GLEXT_PROTOTYPES
#include <SDL.h>
#include <SDL_opengl.h>

#include "check.h"

/* What skin_vertices.glsl takes for one vertex, and what it gives. */
typedef struct {
    TeemVec3 vector;
    float last;
} Row;
typedef struct {
    Row position, normal, joints, weights, rest;
} Work;
typedef struct {
    Row position, normal, compact_position, colour, rest;
} Result;

static void use_shader(const char *variable) {
    size_t size;
    char *source = read_file(getenv(variable), &size);
    CHECK(source);
    glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, (const char *[]){source}));
    CHECK(glGetError() == GL_NO_ERROR);
    free(source);
}

static void bind(GLuint binding, const void *bytes, size_t size) {
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, buffer);
    glBufferData(GL_SHADER_STORAGE_BUFFER, size, bytes, GL_STATIC_READ);
}

static TeemBatch pose(TeemWorld world, TeemPoses *poses, bool is_compact) {
    TeemViewDefinition view = teem_default_view();
    view.is_compact = is_compact;
    TeemBatch batch;
    size_t count;
    OK(teem_poses_create(poses));
    OK(teem_world_pose(world, &view, *poses));
    OK(teem_poses_batches(*poses, &batch, 1, &count));
    CHECK(count == 1 && !batch.joints == is_compact && !batch.compact_joints != is_compact);
    return batch;
}

/* The colour of a dye, under a tint of pure red. */
static TeemVec3 dyed_red(const float *palette, uint32_t dye, uint32_t variation) {
    const float *row = palette + dye * 16 * 4;
    const float *entry = row + ((variation >> ((int)row[3] % 32)) & 15) * 4;
    if (entry[0] < 0) {
        return dyed_red(palette, 1, variation);
    }
    return entry[3] >= 32 ? (TeemVec3){entry[0], 0, 0} : (TeemVec3){entry[0], entry[1], entry[2]};
}

static void check_part(const TeemPart *part, const TeemLooks *looks, const TeemBatch *full, const TeemBatch *compact) {
    const TeemInstance *member = &full->instances[1];
    const TeemJointMatrix *joints = full->joints + full->joints_per_pose;
    Work *work = calloc(part->vertex_count, sizeof *work);
    for (size_t index = 0; index < part->vertex_count; index++) {
        const TeemVertex *vertex = &part->vertices[index];
        work[index].position.vector = vertex->position;
        work[index].normal.vector = vertex->normal;
        work[index].joints = (Row){{vertex->joints[0], vertex->joints[1], vertex->joints[2]}, vertex->joints[3]};
        memcpy(&work[index].weights, vertex->weights, sizeof(Row));
        work[index].rest = (Row){{compact->translation_unit, compact->scale_unit, full->joints_per_pose}, vertex->dye};
    }
    bind(0, full->joints, 2 * full->joints_per_pose * sizeof *full->joints);
    bind(1, compact->compact_joints, 2 * full->joints_per_pose * sizeof *compact->compact_joints);
    bind(2, looks->palette, looks->palette_count * sizeof(Row));
    bind(4, member, sizeof *member);
    bind(3, work, part->vertex_count * sizeof *work);
    free(work);
    glDispatchCompute(part->vertex_count, 1, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    const Result *results = glMapBuffer(GL_SHADER_STORAGE_BUFFER, GL_READ_ONLY);
    for (size_t index = 0; index < part->vertex_count; index++) {
        const Result *result = &results[index];
        TeemVertex vertex = part->vertices[index];
        TeemVec3 expected = skinned(&vertex, joints, member);
        CHECK(distance(result->position.vector, expected) < 1e-5f);
        CHECK(distance(result->compact_position.vector, expected) < 5e-4f * member->scale);
        CHECK(distance(result->colour.vector, dyed_red(looks->palette, vertex.dye, member->variation)) < 1e-3f);
        if (vertex.weights[0] == 1) {
            /* One joint only turns a normal, so it leads to where the point a unit along it goes. */
            TeemVec3 at = vertex.position;
            TeemVec3 normal = result->normal.vector;
            vertex.position = (TeemVec3){at.x + vertex.normal.x, at.y + vertex.normal.y, at.z + vertex.normal.z};
            float scale = member->scale;
            TeemVec3 tip = {expected.x + normal.x * scale, expected.y + normal.y * scale, expected.z + normal.z * scale};
            CHECK(distance(skinned(&vertex, joints, member), tip) < 2e-3f && result->normal.last == 1);
        }
    }
    glUnmapBuffer(GL_SHADER_STORAGE_BUFFER);
}

TEST(both_languages_skin_and_dye_as_the_cpu_does) {
    CHECK(SDL_Init(SDL_INIT_VIDEO) == 0);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 4);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 3);
    CHECK(SDL_GL_CreateContext(SDL_CreateWindow("", 0, 0, 16, 16, SDL_WINDOW_OPENGL | SDL_WINDOW_HIDDEN)));

    TeemWorld world = plain_world();
    TeemKind kind = add_people(world);
    spawn_one(world, kind, (TeemVec3){0}, (TeemGoal){0});
    TeemHandle walker = spawn_one(world, kind, (TeemVec3){2, 0, 1}, reach(9, -4));
    OK(teem_world_apply(world, &(TeemCommand){.kind = TEEM_COMMAND_KIND_SET_TINT, .character = walker, .bits = 0xFF0000}, 1));
    step(world, 40);
    TeemPoses poses[2];
    TeemBatch full = pose(world, &poses[0], false);
    TeemBatch compact = pose(world, &poses[1], true);
    CHECK(full.instances[1].tint[0] == 255 && full.instances[1].tint[2] == 0);
    TeemCharacter character;
    TeemLooks looks;
    OK(teem_kind_character(world, kind, &character));
    OK(teem_character_looks(character, &looks));

    const char *shaders[] = {"TEEM_TEST_GLSL", "TEEM_TEST_HLSL"};
    for (size_t language = 0; language < LENGTH(shaders); language++) {
        use_shader(shaders[language]);
        for (size_t index = 0; index < looks.meshes[0].part_count; index++) {
            check_part(&looks.meshes[0].parts[index], &looks, &full, &compact);
        }
    }
    OK(teem_character_destroy(character));
    OK(teem_poses_destroy(poses[0]));
    OK(teem_poses_destroy(poses[1]));
    OK(teem_world_destroy(world));
    SDL_Quit();
}
