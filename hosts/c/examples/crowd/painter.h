/* Draws Teem's batches with OpenGL 3.3. */
#ifndef PAINTER_H
#define PAINTER_H

#include <teem.h>

typedef struct Painter Painter;

/* Ends the program with Teem's message, unless the call succeeded. */
void check(TeemResult result);

/* Uploads the meshes and the textures of each of a world's kinds. */
Painter *painter_create(TeemWorld world);
void painter_draw(Painter *painter, TeemPoses poses, const TeemViewDefinition *view);
/* What it has on the GPU goes with the context. */
void painter_destroy(Painter *painter);

#endif
