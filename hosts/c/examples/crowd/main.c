/*
 * Shows a scenario's crowd in a window, with SDL2 and OpenGL.
 *
 *     crowd [SCENARIO] [--character FILE] [--screenshot FILE.bmp]
 *
 * A screenshot is of the scenario's last tick, and ends the program.
 */
#include <SDL.h>
#include <stdio.h>
#include <string.h>

#include "camera.h"
#include "painter.h"
#include "program.h"

static void check_sdl(bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", SDL_GetError());
        exit(1);
    }
}

static SDL_Window *open_window(void) {
    check_sdl(SDL_Init(SDL_INIT_VIDEO) == 0);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_DEPTH_SIZE, 24);
    int anywhere = SDL_WINDOWPOS_UNDEFINED;
    SDL_Window *window = SDL_CreateWindow("Teem", anywhere, anywhere, WIDTH, HEIGHT, SDL_WINDOW_OPENGL);
    check_sdl(window && SDL_GL_CreateContext(window));
    glEnable(GL_DEPTH_TEST);
    glClearColor(0.56f, 0.68f, 0.8f, 1);
    return window;
}

static void draw(Painter *painter, TeemWorld world, TeemPoses poses, TeemViewDefinition view) {
    view.shares_poses = true;
    check(teem_world_pose(world, &view, poses));
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    painter_draw(painter, poses, &view);
}

static void save_screenshot(const char *path) {
    SDL_Surface *picture = SDL_CreateRGBSurfaceWithFormat(0, WIDTH, HEIGHT, 24, SDL_PIXELFORMAT_RGB24);
    check_sdl(picture);
    /* OpenGL counts rows from the bottom. */
    for (int row = 0; row < HEIGHT; row++) {
        glReadPixels(0, HEIGHT - 1 - row, WIDTH, 1, GL_RGB, GL_UNSIGNED_BYTE, (char *)picture->pixels + row * picture->pitch);
    }
    check_sdl(SDL_SaveBMP(picture, path) == 0);
    SDL_FreeSurface(picture);
}

static TeemScenarioInfo info_of(TeemWorld world) {
    TeemScenarioInfo info;
    check(teem_scenario_info(world, &info));
    return info;
}

/* Steps at the scenario's own rate, and draws as often as it can in between. */
static void play(SDL_Window *window, Painter *painter, TeemWorld world, TeemPoses poses) {
    const float most_ticks_behind = 3;
    float tick_rate = info_of(world).tick_rate;
    float ticks_due = 0;
    Uint32 last = SDL_GetTicks();
    while (!SDL_QuitRequested()) {
        SDL_FlushEvents(SDL_QUIT + 1, SDL_LASTEVENT);
        Uint32 now = SDL_GetTicks();
        ticks_due = fminf(ticks_due + (now - last) / 1000.0f * tick_rate, most_ticks_behind);
        last = now;
        for (; ticks_due >= 1; ticks_due--) {
            check(teem_scenario_step(world));
        }
        TeemViewDefinition view = camera_view(now / 20000.0f);
        view.between = ticks_due;
        draw(painter, world, poses, view);
        SDL_GL_SwapWindow(window);
    }
}

int main(int count, char **arguments) {
    TeemScenarioDefinition scenario = teem_default_scenario();
    scenario.path = "plaza";
    scenario.keeps_past = true;
    const char *screenshot = NULL;
    for (int index = 1; index < count; index++) {
        if (strcmp(arguments[index], "--character") == 0 && index + 1 < count) {
            scenario.character = arguments[++index];
        } else if (strcmp(arguments[index], "--screenshot") == 0 && index + 1 < count) {
            screenshot = arguments[++index];
        } else {
            scenario.path = arguments[index];
        }
    }
    TeemWorld world;
    TeemPoses poses;
    check(teem_scenario_start(&scenario, &world));
    check(teem_poses_create(&poses));
    SDL_Window *window = open_window();
    Painter *painter = painter_create(world);

    if (screenshot) {
        while (!info_of(world).is_finished) {
            check(teem_scenario_step(world));
        }
        draw(painter, world, poses, camera_view(0));
        save_screenshot(screenshot);
    } else {
        play(window, painter, world, poses);
    }

    painter_destroy(painter);
    SDL_Quit();
    check(teem_poses_destroy(poses));
    check(teem_world_destroy(world));
    return 0;
}
