#include "program.h"

#include <stdio.h>
#include <stdlib.h>

#include "painter.h"

/* What Teem's skinning needs before it. */
static const char *const SOURCES =
    "#version 330 core\n"
    "uniform samplerBuffer joint_rows;\n"
    "uniform samplerBuffer palette;\n"
    "vec4 teem_joint_row(int index) { return texelFetch(joint_rows, index); }\n"
    "uvec4 teem_compact_joint(int index) { return uvec4(0u); }\n"
    "vec4 teem_palette(int index) { return texelFetch(palette, index); }\n";

static const char *const VERTEX =
    "layout(location = 0) in vec3 position;\n"
    "layout(location = 1) in vec3 normal;\n"
    "layout(location = 2) in vec2 uv;\n"
    "layout(location = 3) in uvec4 joints;\n"
    "layout(location = 4) in vec4 weights;\n"
    "layout(location = 5) in vec4 colour;\n"
    "layout(location = 6) in uint dye;\n"
    "layout(location = 7) in vec4 place;\n"
    "layout(location = 8) in vec4 rotation;\n"
    "layout(location = 9) in uvec4 words;\n"
    "uniform mat4 to_clip;\n"
    "uniform vec3 eye;\n"
    "uniform int joints_per_pose;\n"
    "uniform uint part_bit;\n"
    "out vec3 surface_normal;\n"
    "out vec2 surface_uv;\n"
    "out vec4 surface_colour;\n"
    "void main() {\n"
    "    TeemInstance member = TeemInstance(place.xyz, place.w, rotation, words.x, words.y, words.z, words.w);\n"
    "    mat3x4 skin = teem_skin(int(member.pose) * joints_per_pose, ivec4(joints), weights);\n"
    "    bool is_hidden = (member.hidden_parts & part_bit) != 0u;\n"
    "    gl_Position = is_hidden ? vec4(2, 2, 2, 1) : to_clip * vec4(teem_position(member, skin, position, eye), 1);\n"
    "    surface_normal = teem_normal(member, skin, normal).xyz;\n"
    "    surface_uv = uv;\n"
    "    surface_colour = colour * vec4(teem_dye(dye, member.variation, member.tint), 1);\n"
    "}\n";

static const char *const FRAGMENT =
    "#version 330 core\n"
    "uniform sampler2D colours;\n"
    "uniform vec4 factor;\n"
    "uniform float cutoff;\n"
    "in vec3 surface_normal;\n"
    "in vec2 surface_uv;\n"
    "in vec4 surface_colour;\n"
    "out vec4 pixel;\n"
    "void main() {\n"
    "    vec4 colour = surface_colour * factor * texture(colours, surface_uv);\n"
    "    if (colour.a < cutoff) discard;\n"
    "    vec3 normal = normalize(surface_normal);\n"
    "    float light = 0.3 + 0.1 * normal.y + 0.8 * max(dot(normal, vec3(0.48, 0.64, 0.6)), 0.0);\n"
    "    pixel = vec4(pow(colour.rgb * light, vec3(1 / 2.2)), 1);\n"
    "}\n";

static void attach(GLuint program, GLenum stage, int count, const char *const *texts) {
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, count, texts, NULL);
    glCompileShader(shader);
    GLint is_compiled;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &is_compiled);
    if (!is_compiled) {
        char log[4096];
        glGetShaderInfoLog(shader, sizeof log, NULL, log);
        fprintf(stderr, "%s\n", log);
        exit(1);
    }
    glAttachShader(program, shader);
}

GLuint program_create(void) {
    const char *skinning;
    check(teem_skinning_source(TEEM_LANGUAGE_GLSL, &skinning));
    GLuint program = glCreateProgram();
    attach(program, GL_VERTEX_SHADER, 3, (const char *[]){SOURCES, skinning, VERTEX});
    attach(program, GL_FRAGMENT_SHADER, 1, &FRAGMENT);
    glLinkProgram(program);
    glUseProgram(program);
    glUniform1i(glGetUniformLocation(program, "colours"), UNIT_COLOUR);
    glUniform1i(glGetUniformLocation(program, "joint_rows"), UNIT_JOINTS);
    glUniform1i(glGetUniformLocation(program, "palette"), UNIT_PALETTE);
    return program;
}
