/* A camera that circles the origin. */
#ifndef CAMERA_H
#define CAMERA_H

#include <math.h>
#include <teem.h>

enum { WIDTH = 1280, HEIGHT = 720 };

/* The view from `angle` radians round the circle. */
static inline TeemViewDefinition camera_view(float angle) {
    TeemViewDefinition view = teem_default_view();
    view.field_of_view = 0.7f;
    view.eye = (TeemVec3){22 * sinf(angle), 6, 22 * cosf(angle)};
    view.target = (TeemVec3){0, 0, 0};
    view.width = WIDTH;
    view.height = HEIGHT;
    return view;
}

/* From the world, with the eye as its origin, to OpenGL's clip space. It is column by column. */
static inline TeemMatrix camera_matrix(const TeemViewDefinition *view) {
    const float nearest = 0.2f;
    TeemVec3 ahead = {view->target.x - view->eye.x, view->target.y - view->eye.y, view->target.z - view->eye.z};
    float level = hypotf(ahead.x, ahead.z);
    float length = hypotf(level, ahead.y);
    float forward[3] = {ahead.x / length, ahead.y / length, ahead.z / length};
    float right[3] = {-ahead.z / level, 0, ahead.x / level};
    float up[3] = {-forward[1] * ahead.x / level, level / length, -forward[1] * ahead.z / level};
    float zoom = 1 / tanf(view->field_of_view / 2);
    TeemMatrix matrix = {{[14] = -2 * nearest}};
    for (int axis = 0; axis < 3; axis++) {
        matrix.values[axis * 4] = right[axis] * zoom * view->height / view->width;
        matrix.values[axis * 4 + 1] = up[axis] * zoom;
        matrix.values[axis * 4 + 2] = forward[axis];
        matrix.values[axis * 4 + 3] = forward[axis];
    }
    return matrix;
}

#endif
