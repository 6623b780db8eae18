/* The shaders. */
#ifndef PROGRAM_H
#define PROGRAM_H

#define GL_GLEXT_PROTOTYPES
#include <SDL_opengl.h>

/* The units of its textures. */
enum { UNIT_COLOUR, UNIT_JOINTS, UNIT_PALETTE };

/* Where its attributes are: those of a vertex, and then those of an instance. */
enum { AT_POSITION, AT_NORMAL, AT_UV, AT_JOINTS, AT_WEIGHTS, AT_COLOUR, AT_DYE, AT_PLACE, AT_ROTATION, AT_WORDS };

/* Compiles them, and leaves them in use. */
GLuint program_create(void);

#endif
