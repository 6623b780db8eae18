#include "painter.h"

#include <stdio.h>
#include <stdlib.h>

#include "camera.h"
#include "program.h"

/* What one kind has on the GPU. */
typedef struct {
    TeemKind id;
    TeemCharacter character;
    TeemLooks looks;
    GLuint palette;
    /* One for each material. */
    GLuint *textures;
    /* One for each part of each mesh. */
    GLuint *arrays;
} Kind;

struct Painter {
    GLuint program;
    GLuint white;
    GLuint joint_buffer;
    GLuint joint_texture;
    GLuint instance_buffer;
    Kind *kinds;
    size_t kind_count;
};

void check(TeemResult result) {
    if (result != TEEM_RESULT_OK) {
        fprintf(stderr, "%s\n", teem_error_message());
        exit(1);
    }
}

static GLuint upload(GLenum target, const void *bytes, size_t size) {
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, size, bytes, GL_STATIC_DRAW);
    return buffer;
}

/* Lets a shader read a buffer of vec4. */
static GLuint texture_of_buffer(GLuint buffer) {
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_BUFFER, texture);
    glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA32F, buffer);
    return texture;
}

static GLuint upload_texture(const TeemTexture *image) {
    static const GLint WRAPS[] = {GL_REPEAT, GL_MIRRORED_REPEAT, GL_CLAMP_TO_EDGE};
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_SRGB8_ALPHA8, image->width, image->height, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 image->pixels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, WRAPS[image->wrap_u]);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, WRAPS[image->wrap_v]);
    return texture;
}

#define FLOATS(at, count, type, Struct, field) \
    glVertexAttribPointer(at, count, type, GL_TRUE, sizeof(Struct), (void *)offsetof(Struct, field))
#define INTEGERS(at, count, type, Struct, field) \
    glVertexAttribIPointer(at, count, type, sizeof(Struct), (void *)offsetof(Struct, field))

static GLuint upload_part(const Painter *painter, const TeemPart *part) {
    GLuint array;
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    upload(GL_ELEMENT_ARRAY_BUFFER, part->indices, part->index_count * sizeof *part->indices);
    upload(GL_ARRAY_BUFFER, part->vertices, part->vertex_count * sizeof *part->vertices);
    FLOATS(AT_POSITION, 3, GL_FLOAT, TeemVertex, position);
    FLOATS(AT_NORMAL, 3, GL_FLOAT, TeemVertex, normal);
    FLOATS(AT_UV, 2, GL_FLOAT, TeemVertex, uv);
    INTEGERS(AT_JOINTS, 4, GL_UNSIGNED_SHORT, TeemVertex, joints);
    FLOATS(AT_WEIGHTS, 4, GL_FLOAT, TeemVertex, weights);
    FLOATS(AT_COLOUR, 4, GL_UNSIGNED_SHORT, TeemVertex, colour);
    INTEGERS(AT_DYE, 1, GL_UNSIGNED_INT, TeemVertex, dye);
    glBindBuffer(GL_ARRAY_BUFFER, painter->instance_buffer);
    FLOATS(AT_PLACE, 4, GL_FLOAT, TeemInstance, position);
    FLOATS(AT_ROTATION, 4, GL_FLOAT, TeemInstance, rotation);
    INTEGERS(AT_WORDS, 4, GL_UNSIGNED_INT, TeemInstance, variation);
    for (int at = AT_POSITION; at <= AT_WORDS; at++) {
        glEnableVertexAttribArray(at);
        glVertexAttribDivisor(at, at >= AT_PLACE);
    }
    return array;
}

static Kind upload_kind(const Painter *painter, TeemWorld world, TeemKind id) {
    Kind kind = {.id = id};
    check(teem_kind_character(world, id, &kind.character));
    check(teem_character_looks(kind.character, &kind.looks));
    const TeemLooks *looks = &kind.looks;
    kind.palette = texture_of_buffer(upload(GL_TEXTURE_BUFFER, looks->palette, looks->palette_count * sizeof(float[4])));
    kind.textures = calloc(looks->material_count, sizeof(GLuint));
    for (size_t index = 0; index < looks->material_count; index++) {
        const TeemTexture *image = &looks->materials[index].texture;
        kind.textures[index] = image->pixels ? upload_texture(image) : painter->white;
    }
    size_t part_count = looks->meshes[0].part_count;
    kind.arrays = calloc(looks->mesh_count * part_count, sizeof(GLuint));
    for (size_t index = 0; index < looks->mesh_count * part_count; index++) {
        kind.arrays[index] = upload_part(painter, &looks->meshes[index / part_count].parts[index % part_count]);
    }
    return kind;
}

Painter *painter_create(TeemWorld world) {
    Painter *painter = calloc(1, sizeof *painter);
    painter->program = program_create();
    painter->white = upload_texture(&(TeemTexture){.pixels = (uint8_t[]){255, 255, 255, 255}, .width = 1, .height = 1});
    painter->joint_buffer = upload(GL_TEXTURE_BUFFER, NULL, 0);
    painter->joint_texture = texture_of_buffer(painter->joint_buffer);
    painter->instance_buffer = upload(GL_ARRAY_BUFFER, NULL, 0);

    check(teem_world_kinds(world, NULL, 0, &painter->kind_count));
    TeemKind *ids = calloc(painter->kind_count, sizeof *ids);
    check(teem_world_kinds(world, ids, painter->kind_count, &painter->kind_count));
    painter->kinds = calloc(painter->kind_count, sizeof(Kind));
    for (size_t index = 0; index < painter->kind_count; index++) {
        painter->kinds[index] = upload_kind(painter, world, ids[index]);
    }
    free(ids);
    return painter;
}

static GLint uniform(const Painter *painter, const char *name) {
    return glGetUniformLocation(painter->program, name);
}

/* The coarsest mesh that is within a pixel of the full one. */
static size_t level_of(const TeemInstance *member, const TeemLooks *looks, const TeemViewDefinition *view) {
    TeemVec3 at = member->position;
    float distance = hypotf(hypotf(at.x - view->eye.x, at.y - view->eye.y), at.z - view->eye.z);
    float pixel = distance * 2 * tanf(view->field_of_view / 2) / view->height;
    size_t level = looks->mesh_count - 1;
    while (level > 0 && looks->meshes[level].error * member->scale > pixel) {
        level--;
    }
    return level;
}

static void draw_mesh(const Painter *painter, const Kind *kind, size_t level, size_t count) {
    const TeemMaterialDefinition baked = teem_default_material();
    const TeemMesh *mesh = &kind->looks.meshes[level];
    glActiveTexture(GL_TEXTURE0 + UNIT_COLOUR);
    for (size_t index = 0; index < mesh->part_count; index++) {
        const TeemPart *part = &mesh->parts[index];
        bool is_baked = part->material == TEEM_NONE;
        const TeemMaterialDefinition *material = is_baked ? &baked : &kind->looks.materials[part->material];
        glBindTexture(GL_TEXTURE_2D, is_baked ? painter->white : kind->textures[part->material]);
        glUniform4fv(uniform(painter, "factor"), 1, material->colour);
        glUniform1f(uniform(painter, "cutoff"), material->cutoff);
        glUniform1ui(uniform(painter, "part_bit"), part->bit);
        glBindVertexArray(kind->arrays[level * mesh->part_count + index]);
        glDrawElementsInstanced(GL_TRIANGLES, part->index_count, GL_UNSIGNED_INT, NULL, count);
    }
}

static void draw_batch(const Painter *painter, const Kind *kind, const TeemBatch *batch, const TeemViewDefinition *view) {
    size_t joint_count = batch->pose_count * batch->joints_per_pose;
    glBindBuffer(GL_TEXTURE_BUFFER, painter->joint_buffer);
    glBufferData(GL_TEXTURE_BUFFER, joint_count * sizeof *batch->joints, batch->joints, GL_STREAM_DRAW);
    glActiveTexture(GL_TEXTURE0 + UNIT_JOINTS);
    glBindTexture(GL_TEXTURE_BUFFER, painter->joint_texture);
    glActiveTexture(GL_TEXTURE0 + UNIT_PALETTE);
    glBindTexture(GL_TEXTURE_BUFFER, kind->palette);
    glUniform1i(uniform(painter, "joints_per_pose"), batch->joints_per_pose);

    TeemInstance *members = calloc(batch->count, sizeof *members);
    for (size_t level = 0; level < kind->looks.mesh_count; level++) {
        size_t count = 0;
        for (size_t index = 0; index < batch->count; index++) {
            TeemInstance member = batch->instances[index];
            if (level_of(&member, &kind->looks, view) == level) {
                /* Sorting by level parts it from its own index. */
                member.pose = batch->shares_poses ? member.pose : index;
                members[count++] = member;
            }
        }
        glBindBuffer(GL_ARRAY_BUFFER, painter->instance_buffer);
        glBufferData(GL_ARRAY_BUFFER, count * sizeof *members, members, GL_STREAM_DRAW);
        draw_mesh(painter, kind, level, count);
    }
    free(members);
}

void painter_draw(Painter *painter, TeemPoses poses, const TeemViewDefinition *view) {
    glUniformMatrix4fv(uniform(painter, "to_clip"), 1, GL_FALSE, camera_matrix(view).values);
    glUniform3f(uniform(painter, "eye"), view->eye.x, view->eye.y, view->eye.z);
    size_t count = 2 * painter->kind_count;
    TeemBatch *batches = calloc(count, sizeof *batches);
    check(teem_poses_batches(poses, batches, count, &count));
    for (const TeemBatch *batch = batches; batch < batches + count; batch++) {
        for (size_t index = 0; index < painter->kind_count; index++) {
            if (painter->kinds[index].id.bits == batch->kind.bits) {
                draw_batch(painter, &painter->kinds[index], batch, view);
            }
        }
    }
    free(batches);
}

void painter_destroy(Painter *painter) {
    for (size_t index = 0; index < painter->kind_count; index++) {
        check(teem_character_destroy(painter->kinds[index].character));
        free(painter->kinds[index].textures);
        free(painter->kinds[index].arrays);
    }
    free(painter->kinds);
    free(painter);
}
