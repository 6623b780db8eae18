/*
 * Teem: very large crowds, for C and C++. This file is generated from the library's source.
 *
 * Space      Right-handed, with +Y up. Characters face +Z. Units are metres, seconds and radians. Text is UTF-8.
 * Results    A call returns a TeemResult, and teem_error_message says why it failed. What it was to change is then as
 *            it was, and what it was to write is not to be read.
 * Ids        What you create has an id, and you must destroy it. An id that is null or stale is an error, never another
 *            object. Kinds, handles and the like belong to one world, and in another may mean something else.
 * Defaults   Start each definition from its teem_default_... function, at the end of this file. It and all that it
 *            points at are needed only during the call.
 * Arrays     An empty one may be null. A call that "lists" takes an array, its capacity and a place for the count. With
 *            a capacity of 0 it only counts. Any other that is too small is TEEM_RESULT_TOO_SMALL, with the count.
 * Threads    Any thread may call. Any number can read an object at once. A call that would have to wait for another
 *            returns TEEM_RESULT_BUSY.
 */

#ifndef TEEM_H
#define TEEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * An index that stands for none.
 */
#define TEEM_NONE 4294967295

/**
 * What came of a call. After any but `TEEM_RESULT_OK`, `teem_error_message` says more.
 */
enum TeemResult
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * It was done.
   */
  TEEM_RESULT_OK = 0,
  /**
   * A character has been despawned, or something that you created has been destroyed.
   */
  TEEM_RESULT_STALE = 1,
  /**
   * A number is not finite or is out of range, settings contradict each other, or a world lacks that kind, route or the like.
   */
  TEEM_RESULT_INVALID = 2,
  /**
   * A name matches no clip, joint, action, part or state.
   */
  TEEM_RESULT_UNKNOWN = 3,
  /**
   * A clip does not fit a skeleton.
   */
  TEEM_RESULT_MISMATCH = 4,
  /**
   * A file could not be loaded.
   */
  TEEM_RESULT_LOAD = 5,
  /**
   * A point is inside a wall, or outside the level.
   */
  TEEM_RESULT_OFF_LEVEL = 6,
  /**
   * No way leads there.
   */
  TEEM_RESULT_NO_PATH = 7,
  /**
   * A snapshot cannot be made or restored.
   */
  TEEM_RESULT_SNAPSHOT = 8,
  /**
   * This CPU lacks the instruction set.
   */
  TEEM_RESULT_SIMD_UNAVAILABLE = 10,
  /**
   * Threads could not be started.
   */
  TEEM_RESULT_THREADS = 11,
  /**
   * A pointer or an id is null.
   */
  TEEM_RESULT_NULL = 100,
  /**
   * An array has too little room. Its count has been set to what it needs.
   */
  TEEM_RESULT_TOO_SMALL = 101,
  /**
   * Another call is using the object: on another thread, or round this one.
   */
  TEEM_RESULT_BUSY = 102,
  /**
   * A fault in Teem itself. Whatever was being changed can now only be destroyed.
   */
  TEEM_RESULT_INTERNAL = 103,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemResult TeemResult;
#else
typedef uint32_t TeemResult;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * A value that every character has, with its type. A whole column is in the order of `TEEM_COLUMN_HANDLE`, which changes only
 * when someone comes or goes.
 */
enum TeemColumn
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * `TeemHandle`: who it is. It cannot be written.
   */
  TEEM_COLUMN_HANDLE = 0,
  /**
   * `TeemKind`: what it is. It cannot be written.
   */
  TEEM_COLUMN_KIND = 1,
  /**
   * `uint64_t`: your own number for it.
   */
  TEEM_COLUMN_USER_ID = 2,
  /**
   * `TeemVec3`: where its feet are. Changing it teleports.
   */
  TEEM_COLUMN_POSITION = 3,
  /**
   * `TeemVec3`: metres a second. One whom you have taken over keeps what you write.
   */
  TEEM_COLUMN_VELOCITY = 4,
  /**
   * `float`: the way that it means to face, in radians from +Z towards +X.
   */
  TEEM_COLUMN_HEADING = 5,
  /**
   * `float`: the way that its model faces. It cannot be written.
   */
  TEEM_COLUMN_YAW = 6,
  /**
   * `float`: metres from its centre that others keep out of.
   */
  TEEM_COLUMN_RADIUS = 7,
  /**
   * `float`: its size relative to its kind.
   */
  TEEM_COLUMN_SCALE = 8,
  /**
   * `float`: its preferred speed.
   */
  TEEM_COLUMN_SPEED = 9,
  /**
   * `float`: whoever has the lower does more of the avoiding.
   */
  TEEM_COLUMN_PRIORITY = 10,
  /**
   * `TeemGoal`: what is left of its goal.
   */
  TEEM_COLUMN_GOAL = 11,
  /**
   * `uint32_t`: the index of its state, not counting those that stand for any. It cannot be written.
   */
  TEEM_COLUMN_STATE = 12,
  /**
   * `uint32_t`: the index of its matched action, or `TEEM_NONE`. It cannot be written.
   */
  TEEM_COLUMN_ACTION = 13,
  /**
   * `float`: how far through that action it is, from 0 to 1. It cannot be written.
   */
  TEEM_COLUMN_PHASE = 14,
  /**
   * `uint32_t`: a bit for each group that it is in.
   */
  TEEM_COLUMN_GROUPS = 15,
  /**
   * `uint32_t`: the groups that it counts as enemies.
   */
  TEEM_COLUMN_ENEMIES = 16,
  /**
   * `uint32_t`: the bits that its actions' conditions test.
   */
  TEEM_COLUMN_CAPABILITIES = 17,
  /**
   * `uint16_t`: the bits that its states' transitions test.
   */
  TEEM_COLUMN_INPUTS = 18,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemColumn TeemColumn;
#else
typedef uint32_t TeemColumn;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What a command does.
 */
enum TeemCommandKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * Starts `goal` afresh, even if it has that one already.
   */
  TEEM_COMMAND_KIND_SET_GOAL = 0,
  /**
   * Plays the action whose index is `bits`.
   */
  TEEM_COMMAND_KIND_PLAY_ACTION = 1,
  /**
   * Stops the action whose index is `bits`.
   */
  TEEM_COMMAND_KIND_STOP_ACTION = 2,
  /**
   * Sets the input whose number is `bits`, 0 to 15, to `is_on`.
   */
  TEEM_COMMAND_KIND_SET_INPUT = 3,
  /**
   * Replaces its tint by `bits`, as sRGB in 0xRRGGBB.
   */
  TEEM_COMMAND_KIND_SET_TINT = 4,
  /**
   * Replaces the parts that are not drawn by `bits`.
   */
  TEEM_COMMAND_KIND_HIDE_PARTS = 5,
  /**
   * Gives it `other` as its target, in place of any that its states find. A handle of all zeros takes that back.
   */
  TEEM_COMMAND_KIND_SET_TARGET = 6,
  /**
   * With `is_on`, it faces `radians` wherever it goes. Without, it faces the way that it goes again.
   */
  TEEM_COMMAND_KIND_SET_FACING = 7,
  /**
   * Adds the velocity `vector`, which dies away within a second.
   */
  TEEM_COMMAND_KIND_PUSH = 8,
  /**
   * With `is_on`, it gives way to nobody while it has nowhere to go.
   */
  TEEM_COMMAND_KIND_STAND_GROUND = 9,
  /**
   * Takes it out of its formation.
   */
  TEEM_COMMAND_KIND_BREAK_AWAY = 10,
  /**
   * Takes it over, as for a player. It keeps the velocity that you write, slides along walls, and others go round it.
   */
  TEEM_COMMAND_KIND_TAKE_CONTROL = 11,
  /**
   * Has one whom you have taken over get to the position `vector` in the next step, whatever is in the way.
   */
  TEEM_COMMAND_KIND_MOVE_TO = 12,
  /**
   * Gives one whom you have taken over back to its states and its goal.
   */
  TEEM_COMMAND_KIND_GIVE_BACK = 13,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemCommandKind TeemCommandKind;
#else
typedef uint32_t TeemCommandKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What an event tells of. The numbers never change. Pass over any that you do not know: a scenario can cause more.
 */
enum TeemEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * It entered the state `index`, with `seconds` of the step left.
   */
  TEEM_EVENT_KIND_STATE_ENTERED = 0,
  /**
   * The timer of the state `index` started again.
   */
  TEEM_EVENT_KIND_STATE_REPEATED = 1,
  /**
   * Its states went round without taking any time, and it was stopped in `index`.
   */
  TEEM_EVENT_KIND_STATE_LOOP = 2,
  /**
   * It got to its goal.
   */
  TEEM_EVENT_KIND_ARRIVED = 3,
  /**
   * It left the world, at `position`.
   */
  TEEM_EVENT_KIND_LEFT = 4,
  /**
   * Its matched action is now `index`, or `TEEM_NONE`.
   */
  TEEM_EVENT_KIND_ACTION_CHANGED = 5,
  /**
   * It passed the stage `index` of its route.
   */
  TEEM_EVENT_KIND_PASSED = 6,
  /**
   * No way leads to its goal.
   */
  TEEM_EVENT_KIND_UNREACHABLE = 7,
  /**
   * The action `index` passed its cue `detail`, `seconds` ago. `id` is the ticket, or 0.
   */
  TEEM_EVENT_KIND_CUE = 11,
  /**
   * The action `index`, with the ticket `id`, ended `seconds` ago.
   */
  TEEM_EVENT_KIND_ACTION_FINISHED = 12,
  /**
   * A clip that was played once got to its end.
   */
  TEEM_EVENT_KIND_CLIP_ENDED = 13,
  /**
   * It entered the trap whose bits are `id`, and whose tag is `index`.
   */
  TEEM_EVENT_KIND_TRAP_ENTERED = 17,
  /**
   * It left that trap.
   */
  TEEM_EVENT_KIND_TRAP_LEFT = 18,
  /**
   * It was despawned, at `position`.
   */
  TEEM_EVENT_KIND_DESPAWNED = 24,
  /**
   * It went on to the link `index` of a scenario's level.
   */
  TEEM_EVENT_KIND_LINK_ENTERED = 25,
  /**
   * It came off that link.
   */
  TEEM_EVENT_KIND_LINK_LEFT = 26,
  /**
   * The formation whose bits are `id` is at its goal, and formed.
   */
  TEEM_EVENT_KIND_FORMATION_ARRIVED = 27,
  /**
   * It was served in a queue.
   */
  TEEM_EVENT_KIND_SERVED = 28,
  /**
   * It got into a seat.
   */
  TEEM_EVENT_KIND_SEAT_ENTERED = 29,
  /**
   * It left its seat.
   */
  TEEM_EVENT_KIND_SEAT_LEFT = 30,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemEventKind TeemEventKind;
#else
typedef uint32_t TeemEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * The shape of a formation. A rank is those who are abreast.
 */
enum TeemShape
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * A block that starts about as deep as it is wide.
   */
  TEEM_SHAPE_SQUARE = 0,
  /**
   * Ranks of `columns`, one behind another.
   */
  TEEM_SHAPE_BLOCK = 1,
  /**
   * One rank.
   */
  TEEM_SHAPE_LINE = 2,
  /**
   * One at the point, and one more in each rank behind.
   */
  TEEM_SHAPE_WEDGE = 3,
  /**
   * A ring, which faces outwards when it stands.
   */
  TEEM_SHAPE_CIRCLE = 4,
  /**
   * Your own `places`.
   */
  TEEM_SHAPE_PLACES = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemShape TeemShape;
#else
typedef uint32_t TeemShape;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What a character is trying to do.
 */
enum TeemGoalKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * Stay, but give way to those who need to pass.
   */
  TEEM_GOAL_KIND_STAND = 0,
  /**
   * Keep going in `direction`.
   */
  TEEM_GOAL_KIND_DIRECTION = 1,
  /**
   * Walk into `area`, and stop.
   */
  TEEM_GOAL_KIND_REACH = 2,
  /**
   * Walk into `area`, and leave the world.
   */
  TEEM_GOAL_KIND_EXIT = 3,
  /**
   * Walk from one random point of `area` to the next.
   */
  TEEM_GOAL_KIND_WANDER = 4,
  /**
   * Go as near to `area` as can be.
   */
  TEEM_GOAL_KIND_APPROACH = 5,
  /**
   * Keep within `distance` of `other`.
   */
  TEEM_GOAL_KIND_FOLLOW = 6,
  /**
   * Get `distance` away from `other`.
   */
  TEEM_GOAL_KIND_FLEE = 7,
  /**
   * Take `route`.
   */
  TEEM_GOAL_KIND_ROUTE = 8,
  /**
   * Keep its slot in its formation.
   */
  TEEM_GOAL_KIND_SLOT = 9,
  /**
   * Wait in the quickest of a scenario's queues that have `tag`.
   */
  TEEM_GOAL_KIND_QUEUE = 10,
  /**
   * Take the nearest free one of a scenario's seats that have `tag`.
   */
  TEEM_GOAL_KIND_SEAT = 11,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemGoalKind TeemGoalKind;
#else
typedef uint32_t TeemGoalKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What a character does after the last stage of a route.
 */
enum TeemRouteEnd
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * It stays there.
   */
  TEEM_ROUTE_END_STOP = 0,
  /**
   * It leaves the world.
   */
  TEEM_ROUTE_END_LEAVE = 1,
  /**
   * It walks between random points of the last area.
   */
  TEEM_ROUTE_END_WANDER = 2,
  /**
   * It starts again.
   */
  TEEM_ROUTE_END_REPEAT = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemRouteEnd TeemRouteEnd;
#else
typedef uint32_t TeemRouteEnd;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * A state machine that is built in.
 */
enum TeemMachine
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * Two states: going, and arrived.
   */
  TEEM_MACHINE_TRAVEL = 0,
  /**
   * Walks for a while, pauses, walks on, stops to wave, and starts again.
   */
  TEEM_MACHINE_STROLL = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemMachine TeemMachine;
#else
typedef uint32_t TeemMachine;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What a texture does past its edge.
 */
enum TeemWrap
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * It tiles.
   */
  TEEM_WRAP_REPEAT = 0,
  /**
   * It tiles, with every other one flipped.
   */
  TEEM_WRAP_MIRROR = 1,
  /**
   * It holds its edge.
   */
  TEEM_WRAP_CLAMP = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemWrap TeemWrap;
#else
typedef uint32_t TeemWrap;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * A language of shaders.
 */
enum TeemLanguage
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * For OpenGL 3.3, OpenGL ES 3 and Vulkan.
   */
  TEEM_LANGUAGE_GLSL = 0,
  /**
   * For Direct3D, Unity and Unreal.
   */
  TEEM_LANGUAGE_HLSL = 1,
  /**
   * For WebGPU.
   */
  TEEM_LANGUAGE_WGSL = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemLanguage TeemLanguage;
#else
typedef uint32_t TeemLanguage;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What a test looks at.
 */
enum TeemTestKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * The input whose number is `bits`, 0 to 15, is set.
   */
  TEEM_TEST_KIND_INPUT = 0,
  /**
   * It has got to its goal.
   */
  TEEM_TEST_KIND_ARRIVED = 1,
  /**
   * Someone else in any of the groups `bits` is within `number` metres.
   */
  TEEM_TEST_KIND_NEAR = 2,
  /**
   * One of its enemies is within `number` metres.
   */
  TEEM_TEST_KIND_ENEMY_NEAR = 3,
  /**
   * It is inside a trap whose tag is `bits`.
   */
  TEEM_TEST_KIND_IN_TRAP = 4,
  /**
   * Anyone is inside a trap whose tag is `bits`.
   */
  TEEM_TEST_KIND_TRAP_SPRUNG = 5,
  /**
   * Its value in the column `bits`, from `teem_column_add`, is less than `number`.
   */
  TEEM_TEST_KIND_BELOW = 6,
  /**
   * That value is more than `number`.
   */
  TEEM_TEST_KIND_ABOVE = 7,
  /**
   * It is in its place in its formation.
   */
  TEEM_TEST_KIND_IN_SLOT = 8,
  /**
   * Its formation has lost at least the share `number` of its members.
   */
  TEEM_TEST_KIND_LOSSES = 9,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemTestKind TeemTestKind;
#else
typedef uint32_t TeemTestKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * What a character does about its state's target.
 */
enum TeemStance
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * It keeps to its goal.
   */
  TEEM_STANCE_IGNORE = 0,
  /**
   * It turns to the target while it stands.
   */
  TEEM_STANCE_FACE = 1,
  /**
   * It follows the target to within `pursuit_distance`.
   */
  TEEM_STANCE_PURSUE = 2,
  /**
   * It heads away from the target.
   */
  TEEM_STANCE_FLEE = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemStance TeemStance;
#else
typedef uint32_t TeemStance;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * How characters walk and get past each other.
 */
enum TeemMovement
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  /**
   * They keep their pace, and flow round each other.
   */
  TEEM_MOVEMENT_GAME = 0,
  /**
   * The mixed, unhurried crowd that design guides assume.
   */
  TEEM_MOVEMENT_PEDESTRIAN = 1,
  /**
   * Adults who want to get on.
   */
  TEEM_MOVEMENT_BRISK = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TeemMovement TeemMovement;
#else
typedef uint32_t TeemMovement;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * A mark in an action's clip, which `TEEM_EVENT_KIND_CUE` reports.
 */
typedef struct TeemCue {
  /**
   * What it is called.
   */
  const char *name;
  /**
   * The frame that it is at, from 0.
   */
  float frame;
} TeemCue;

/**
 * A clip, and when and how it plays. In each step a character takes the first of its matched actions whose conditions hold.
 */
typedef struct TeemActionDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * One that is played displaces the others on its track. Default 0, which also overrides what is matched. `TEEM_NONE` displaces nothing.
   */
  uint32_t track;
  /**
   * What it is called.
   */
  const char *name;
  /**
   * The name of its clip, or its index as text.
   */
  const char *clip;
  /**
   * Its marks.
   */
  const struct TeemCue *cues;
  /**
   * How many there are.
   */
  size_t cue_count;
  /**
   * The least speed that it is matched at, in metres a second. Default 0.
   */
  float min_speed;
  /**
   * The greatest. Default: infinity.
   */
  float max_speed;
  /**
   * Capability bits, of the lowest 24, that must all be set for it to be matched. Default 0.
   */
  uint32_t with_capabilities;
  /**
   * Those that must all be clear. Default 0.
   */
  uint32_t without_capabilities;
  /**
   * Seconds. Default 0.3.
   */
  float fade_in;
  /**
   * Seconds. Default 0.3.
   */
  float fade_out;
  /**
   * Whether it plays by itself while those conditions hold. Default false: it plays only when it is asked for.
   */
  bool is_matched;
  /**
   * Whether it plays in place, as fast as keeps the feet from sliding. Default false.
   */
  bool is_gait;
  /**
   * Whether it loops when it is asked for, until it is stopped. Default false.
   */
  bool loops;
  /**
   * Whether it stays on its last frame. Default false.
   */
  bool holds;
  /**
   * Whether the travel of its clip moves the character. Default false.
   */
  bool has_root_motion;
  /**
   * Whether each character starts at its own point in the clip. Default false.
   */
  bool starts_at_random;
} TeemActionDefinition;

/**
 * A crowd, with its level and its clock.
 */
typedef struct TeemWorld {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemWorld;

/**
 * One character of one world. After a despawn it is refused for good, as one of all zeros always is.
 */
typedef struct TeemHandle {
  /**
   * A small number that no other living character has, to index arrays of your own by.
   */
  uint32_t index;
  /**
   * What tells it from those who had that number before.
   */
  uint32_t generation;
} TeemHandle;

/**
 * A point or a direction in space. +Y is up.
 */
typedef struct TeemVec3 {
  float x;
  float y;
  float z;
} TeemVec3;

/**
 * A skeleton with its clips and meshes, as a file has them. Make a character of it.
 */
typedef struct TeemModel {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemModel;

/**
 * Turns a joint, such as a head, towards what `teem_aim` gives it.
 */
typedef struct TeemTracker {
  /**
   * What it is called.
   */
  const char *name;
  /**
   * The joint's name.
   */
  const char *joint;
} TeemTracker;

/**
 * What a character is made of. The defaults work everything out. A clip is given by its name, or its index as text.
 */
typedef struct TeemCharacterDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * Metres in a unit of the model. Default 0: 1, unless that gives an unlikely size.
   */
  float scale;
  /**
   * Instead of `scale`: metres from its lowest point to its highest. Default 0.
   */
  float height;
  /**
   * With `has_facing`, the way that the model faces, in radians from +Z towards +X.
   */
  float facing;
  /**
   * Default null: the built-in person's.
   */
  struct TeemModel model;
  /**
   * The clip to stand with. Default null: found by its name, or else by measuring.
   */
  const char *idle;
  /**
   * The clip to walk with. The same.
   */
  const char *walk;
  /**
   * The clip to run with. The same.
   */
  const char *run;
  /**
   * The clip to wave with. Default null: found by its name.
   */
  const char *wave;
  /**
   * Parts to leave out, by name or by a pattern such as "*Shield".
   */
  const char *const *hidden;
  /**
   * How many there are.
   */
  size_t hidden_count;
  /**
   * Actions of your own. They are matched in order, ahead of the automatic ones.
   */
  const struct TeemActionDefinition *actions;
  /**
   * How many there are.
   */
  size_t action_count;
  /**
   * Its trackers.
   */
  const struct TeemTracker *trackers;
  /**
   * How many there are.
   */
  size_t tracker_count;
  /**
   * Default false: it faces the way that it walks.
   */
  bool has_facing;
  /**
   * Whether to leave out the automatic actions. Default false.
   */
  bool own_actions_only;
  /**
   * Whether the feet of those near a camera follow slopes and stairs. Default false.
   */
  bool plants_feet;
} TeemCharacterDefinition;

/**
 * A model in metres and facing +Z, with its actions chosen and its clips baked. Any number of worlds can use it.
 */
typedef struct TeemCharacter {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemCharacter;

/**
 * A 4 x 4 matrix.
 */
typedef struct TeemMatrix {
  /**
   * Column by column, so the translation is at 12, 13 and 14.
   */
  float values[16];
} TeemMatrix;

/**
 * One joint of a character's skeleton.
 */
typedef struct TeemJoint {
  /**
   * Its name, or "".
   */
  const char *name;
  /**
   * The index of an earlier joint, or `TEEM_NONE` for a root.
   */
  uint32_t parent;
  /**
   * From its own space to its parent's, at rest. A root's leads to the character's.
   */
  struct TeemMatrix rest;
  /**
   * From the mesh's space to its own.
   */
  struct TeemMatrix inverse_bind;
} TeemJoint;

/**
 * One of a character's actions.
 */
typedef struct TeemAction {
  /**
   * The automatic ones include "idle", "walk", "run" and "wave".
   */
  const char *name;
  /**
   * The name of its clip.
   */
  const char *clip;
  /**
   * Seconds.
   */
  float duration;
} TeemAction;

/**
 * What a character has. Its pointers last until it is destroyed.
 */
typedef struct TeemCharacterInfo {
  /**
   * In the order of the matrices of a pose.
   */
  const struct TeemJoint *joints;
  /**
   * How many there are.
   */
  size_t joint_count;
  /**
   * In the order that columns, commands and events number them by.
   */
  const struct TeemAction *actions;
  /**
   * How many there are.
   */
  size_t action_count;
  /**
   * How many weights of morph targets a pose has.
   */
  size_t slider_count;
  /**
   * What was guessed about its units, its facing and its parts, a line each.
   */
  const char *notes;
  /**
   * Metres from its lowest point to its highest, at rest.
   */
  float height;
  /**
   * Metres from its feet that its skin never gets beyond, for culling.
   */
  float reach;
} TeemCharacterInfo;

/**
 * A skinning matrix, which carries a vertex from the mesh's space to the character's.
 */
typedef struct TeemJointMatrix {
  /**
   * The top three rows of a 4 x 4 matrix, one after another. The translation is at 3, 7 and 11.
   */
  float rows[12];
} TeemJointMatrix;

/**
 * A point or a direction on the ground.
 */
typedef struct TeemVec2 {
  float x;
  float z;
} TeemVec2;

/**
 * A rectangle on the ground.
 */
typedef struct TeemArea {
  /**
   * The corner with the least x and z.
   */
  struct TeemVec2 min;
  /**
   * The corner with the greatest.
   */
  struct TeemVec2 max;
  /**
   * With `has_floor`, it is on the floor within 1.8 m of this height.
   */
  float floor;
  /**
   * Without it, it is on the lowest connected floor there.
   */
  bool has_floor;
} TeemArea;

/**
 * A route of one world.
 */
typedef struct TeemRoute {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemRoute;

/**
 * A goal. Its kind says which fields count. All zeros means to stand.
 */
typedef struct TeemGoal {
  /**
   * A `TeemGoalKind`.
   */
  uint32_t kind;
  /**
   * Of any length but 0.
   */
  struct TeemVec2 direction;
  /**
   * Where to.
   */
  struct TeemArea area;
  /**
   * A leader or a threat.
   */
  struct TeemHandle other;
  /**
   * Metres.
   */
  float distance;
  /**
   * From `teem_route_add`.
   */
  struct TeemRoute route;
  /**
   * That of a queue or a seat.
   */
  uint32_t tag;
} TeemGoal;

/**
 * A change to one character. Its kind says which fields count.
 */
typedef struct TeemCommand {
  /**
   * A `TeemCommandKind`.
   */
  uint32_t kind;
  /**
   * Whom it is for.
   */
  struct TeemHandle character;
  /**
   * An index, a colour or a set of bits.
   */
  uint32_t bits;
  /**
   * From +Z towards +X.
   */
  float radians;
  /**
   * A position or a velocity.
   */
  struct TeemVec3 vector;
  /**
   * A second character.
   */
  struct TeemHandle other;
  /**
   * A goal.
   */
  struct TeemGoal goal;
  /**
   * Whether to turn something on.
   */
  bool is_on;
} TeemCommand;

/**
 * One thing that happened. Its kind says which fields count, and the others are 0.
 */
typedef struct TeemEvent {
  /**
   * A `TeemEventKind`.
   */
  uint32_t kind;
  /**
   * A state, an action, a tag or the like.
   */
  uint32_t index;
  /**
   * Whom it happened to, or all zeros.
   */
  struct TeemHandle character;
  /**
   * That character's own number, even if it has just gone.
   */
  uint64_t user_id;
  /**
   * A ticket, or the bits of an id.
   */
  uint64_t id;
  /**
   * A second number.
   */
  uint32_t detail;
  /**
   * A time.
   */
  float seconds;
  /**
   * A place.
   */
  struct TeemVec3 position;
} TeemEvent;

/**
 * The shape that a formation keeps.
 */
typedef struct TeemFormationDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * A `TeemShape`. Default `TEEM_SHAPE_SQUARE`.
   */
  uint32_t shape;
  /**
   * How many are abreast in a block, at least 1. Default 2.
   */
  uint32_t columns;
  /**
   * Metres between neighbours, 0.05 to 100. Default 1.
   */
  float spacing;
  /**
   * Metres to the left, as x, and ahead.
   */
  const struct TeemVec2 *places;
  /**
   * How many there are.
   */
  size_t place_count;
} TeemFormationDefinition;

/**
 * A formation of one world.
 */
typedef struct TeemFormation {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemFormation;

/**
 * An order to a formation. All zeros means to halt.
 */
typedef struct TeemMarch {
  /**
   * Any goal but a slot.
   */
  struct TeemGoal goal;
  /**
   * With `has_facing`, the way that it faces once it stands, in radians from +Z towards +X.
   */
  float facing;
  /**
   * Without it, it faces the way that it came.
   */
  bool has_facing;
  /**
   * Whether it keeps that facing, or else its present one, on the way too.
   */
  bool holds_facing;
} TeemMarch;

/**
 * A formation as it was at the last step.
 */
typedef struct TeemFormationInfo {
  /**
   * Its middle.
   */
  struct TeemVec3 centre;
  /**
   * The way that its front faces, in radians from +Z towards +X.
   */
  float heading;
  /**
   * How many members it has.
   */
  uint32_t count;
  /**
   * The share of all that it has had whom it has lost.
   */
  float losses;
  /**
   * Whether any rank has not room for its own shape.
   */
  bool is_narrowed;
  /**
   * Whether it is at its goal, and formed.
   */
  bool has_arrived;
} TeemFormationInfo;

/**
 * One stage of a route, which ends in whichever of its areas is quickest to reach.
 */
typedef struct TeemStage {
  /**
   * From 1 to 10,000.
   */
  const struct TeemArea *areas;
  /**
   * How many there are.
   */
  size_t area_count;
} TeemStage;

/**
 * One test of a transition.
 */
typedef struct TeemTest {
  /**
   * A `TeemTestKind`.
   */
  uint32_t kind;
  /**
   * An input, groups, a tag or a column.
   */
  uint32_t bits;
  /**
   * A distance or a limit.
   */
  float number;
  /**
   * Whether it passes when that is not so.
   */
  bool is_negated;
} TeemTest;

/**
 * A way out of a state, which is taken while all its tests pass.
 */
typedef struct TeemTransition {
  /**
   * The name of the state that it leads to.
   */
  const char *target;
  /**
   * At least one.
   */
  const struct TeemTest *tests;
  /**
   * How many there are.
   */
  size_t test_count;
} TeemTransition;

/**
 * A way out of a state, which may be taken when its timer is spent.
 */
typedef struct TeemChance {
  /**
   * The name of the state that it leads to.
   */
  const char *target;
  /**
   * Those of a state sum to at most 1.
   */
  float probability;
} TeemChance;

/**
 * What entering a state adds to a column.
 */
typedef struct TeemAddition {
  /**
   * From `teem_column_add`.
   */
  uint32_t column;
  /**
   * What is added. A negative amount to a target is a blow.
   */
  float amount;
  /**
   * Whether it is added to the target's value, and not to the character's own.
   */
  bool is_to_target;
} TeemAddition;

/**
 * One state of a machine.
 */
typedef struct TeemStateDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * Bits that its actions' conditions see in this state. Default 0.
   */
  uint32_t capabilities;
  /**
   * What transitions call it. One with a null name stands for any state: it has only transitions, which are tried first.
   */
  const char *name;
  /**
   * The seconds of a timer that starts on entry. Transitions wait until it is spent. Default 0.
   */
  float timeout;
  /**
   * Unless this is 0, each entry draws a time between `timeout` and this. Default 0.
   */
  float longest_timeout;
  /**
   * The name of the state to go to when the timer is spent and nothing else is taken. Default null: it stays.
   */
  const char *then;
  /**
   * Earlier ones win.
   */
  const struct TeemTransition *transitions;
  /**
   * How many there are.
   */
  size_t transition_count;
  /**
   * They are tried before `then`.
   */
  const struct TeemChance *chances;
  /**
   * How many there are.
   */
  size_t chance_count;
  /**
   * They are made on entry.
   */
  const struct TeemAddition *additions;
  /**
   * How many there are.
   */
  size_t addition_count;
  /**
   * The name of an action to play on entry. Default null.
   */
  const char *action;
  /**
   * With `has_goal`, the character takes this on entry.
   */
  struct TeemGoal goal;
  /**
   * Multiplies its preferred speed, from 0 to 100. With 0 it stands its ground. Default 1.
   */
  float pace;
  /**
   * Metres within which it takes the nearest of `target_groups` as its target. Default 0: it seeks none.
   */
  float target_radius;
  /**
   * Default 0: its own enemies.
   */
  uint32_t target_groups;
  /**
   * A `TeemStance`. Default `TEEM_STANCE_IGNORE`.
   */
  uint32_t stance;
  /**
   * Metres. Default 1.
   */
  float pursuit_distance;
  /**
   * Default false.
   */
  bool has_goal;
  /**
   * Whether it goes back to the goal that it was spawned with, or last given. Default false.
   */
  bool takes_own_goal;
  /**
   * Whether transitions are taken while the timer still runs. Default false.
   */
  bool is_interruptible;
  /**
   * Whether it leaves its formation on entry. Default false.
   */
  bool breaks_away;
  /**
   * Whether it stays where it is, and nobody notices it, as for the dead. Default false.
   */
  bool is_ghost;
  /**
   * Whether it leaves the world on entry. Default false.
   */
  bool leaves;
} TeemStateDefinition;

/**
 * What a kind looks like, and how it behaves.
 */
typedef struct TeemKindDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * A `TeemMachine`, which counts if there are no `states`. Default `TEEM_MACHINE_TRAVEL`.
   */
  uint32_t machine;
  /**
   * The world shares it, so it may be destroyed at once. Default null: the built-in person.
   */
  struct TeemCharacter character;
  /**
   * A machine of your own, of up to 1,024 states. It starts in the first.
   */
  const struct TeemStateDefinition *states;
  /**
   * How many there are.
   */
  size_t state_count;
} TeemKindDefinition;

/**
 * Those in one world who look alike and run the same state machine.
 */
typedef struct TeemKind {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemKind;

/**
 * Where files come from. All zeros means the disk.
 */
typedef struct TeemFiles {
  /**
   * A file may name others in its own folder and below. This is one more such folder, or null.
   */
  const char *root;
  /**
   * Reads from your own archive, and nothing from the disk, unless it is null. `path` leads down from the archive's
   * top, with "/" between names. Return the file's size, or -1 if there is no such file. If `capacity` is at least
   * that size, also copy the file to `bytes`. It may be called from any thread, until the call that it was given to
   * returns, or for a scenario until its world is destroyed. It cannot list a folder, so names must be in the right case, and
   * what is a whole folder cannot be read.
   */
  int64_t (*read)(void *context, const char *path, uint8_t *bytes, size_t capacity);
  /**
   * Passed to `read`.
   */
  void *context;
} TeemFiles;

/**
 * A polygon on the ground. It may run either way round, but not cross itself.
 */
typedef struct TeemPolygon {
  /**
   * From 3 to 20,000.
   */
  const struct TeemVec2 *points;
  /**
   * How many there are.
   */
  size_t point_count;
} TeemPolygon;

/**
 * Flat ground at one height.
 */
typedef struct TeemFloor {
  /**
   * Its edge.
   */
  struct TeemPolygon outline;
  /**
   * What is cut out of it.
   */
  const struct TeemPolygon *obstacles;
  /**
   * How many there are.
   */
  size_t obstacle_count;
  /**
   * Metres.
   */
  float height;
} TeemFloor;

/**
 * A straight flight of stairs between two floors. It cuts its own well in the floors above it.
 */
typedef struct TeemFlight {
  /**
   * The middle of one end.
   */
  struct TeemVec3 from;
  /**
   * The middle of the other.
   */
  struct TeemVec3 to;
  /**
   * Metres.
   */
  float width;
  /**
   * Whether it has no treads.
   */
  bool is_ramp;
} TeemFlight;

/**
 * What a level is made from: a file, triangles, or floors. Give one of the three. Arrays are copied.
 */
typedef struct TeemLevelDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * Metres in a unit of a file or of the triangles. Default 1.
   */
  float scale;
  /**
   * A mesh in glTF, FBX or OBJ, outlines in WKT, or a grid map.
   */
  const char *path;
  /**
   * Where that is read from. Default: the disk.
   */
  struct TeemFiles files;
  /**
   * The corners of triangles, such as those of your collision meshes.
   */
  const struct TeemVec3 *vertices;
  /**
   * How many there are.
   */
  size_t vertex_count;
  /**
   * Three for each triangle, anticlockwise from outside.
   */
  const uint32_t *indices;
  /**
   * How many there are.
   */
  size_t index_count;
  /**
   * Floors that touch are joined.
   */
  const struct TeemFloor *floors;
  /**
   * How many there are.
   */
  size_t floor_count;
  /**
   * What joins those floors.
   */
  const struct TeemFlight *flights;
  /**
   * How many there are.
   */
  size_t flight_count;
  /**
   * In a mesh, metres of the highest step that can be climbed. Default 0.6.
   */
  float step_height;
  /**
   * Metres of clear height that is needed there. Default 1.8.
   */
  float headroom;
  /**
   * Radians beyond which its ground is too steep. Default 45 degrees.
   */
  float max_slope;
  /**
   * Metres that a navigation mesh was kept from the walls. It grows back by so much. Default 0.
   */
  float agent_radius;
  /**
   * Whether the mesh is your engine's navigation mesh, all of which is ground. Default false.
   */
  bool is_navigation_mesh;
} TeemLevelDefinition;

/**
 * Ground that can be walked on, and its walls. Any number of worlds can use it.
 */
typedef struct TeemLevel {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemLevel;

/**
 * An image, and how it is read. With null pixels there is none.
 */
typedef struct TeemTexture {
  /**
   * Red, green, blue and alpha, a byte each, top row first. Textures that share an image have the same pointer.
   */
  const uint8_t *pixels;
  /**
   * Pixels across.
   */
  uint32_t width;
  /**
   * Pixels down.
   */
  uint32_t height;
  /**
   * A `TeemWrap`.
   */
  uint32_t wrap_u;
  /**
   * A `TeemWrap`.
   */
  uint32_t wrap_v;
  /**
   * From a vertex's coordinates to its own: where u leads, where v leads, and an offset. That of a base colour changes nothing.
   */
  float transform[6];
  /**
   * Whether close-ups show square pixels.
   */
  bool is_nearest;
  /**
   * Whether it takes a part's `second_uvs`.
   */
  bool takes_second_uvs;
} TeemTexture;

/**
 * A surface, after glTF's metallic-roughness model. The default is matt white.
 */
typedef struct TeemMaterialDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * The base colour, in linear RGBA.
   */
  float colour[4];
  /**
   * The linear light that it gives off.
   */
  float emission[3];
  /**
   * Alpha below this is cut out. At 0, alpha is ignored.
   */
  float cutoff;
  /**
   * From 0 to 1.
   */
  float metallic;
  /**
   * From 0, a mirror, to 1.
   */
  float roughness;
  /**
   * How much it reflects where it is no metal: from 0, matt, to 1, as paint does.
   */
  float specular;
  /**
   * Multiplies the tilt of the normal texture.
   */
  float normal_scale;
  /**
   * How much the occlusion texture counts, from 0 to 1.
   */
  float occlusion_strength;
  /**
   * Its name, or null.
   */
  const char *name;
  /**
   * Multiplies the colour. It is sRGB.
   */
  struct TeemTexture texture;
  /**
   * Its green multiplies the roughness, and its blue the metal.
   */
  struct TeemTexture metallic_roughness_texture;
  /**
   * Normals along u, against v, and out of the surface.
   */
  struct TeemTexture normal_texture;
  /**
   * Its red is the share of the sky's light that gets there.
   */
  struct TeemTexture occlusion_texture;
  /**
   * Multiplies the emission. It is sRGB.
   */
  struct TeemTexture emission_texture;
  /**
   * Whether what lies behind shows through, by its alpha.
   */
  bool is_translucent;
  /**
   * Whether the backs of triangles show.
   */
  bool is_double_sided;
} TeemMaterialDefinition;

/**
 * A vertex as a GPU takes it, in 68 bytes. Rigid parts are skinned too, to one joint.
 */
typedef struct TeemVertex {
  /**
   * In the mesh's space.
   */
  struct TeemVec3 position;
  /**
   * Of unit length.
   */
  struct TeemVec3 normal;
  /**
   * Texture coordinates, from the top left.
   */
  float uv[2];
  /**
   * Indices into the skeleton.
   */
  uint16_t joints[4];
  /**
   * Heaviest first, summing to 1.
   */
  float weights[4];
  /**
   * Linear RGBA, as fractions of 65,535.
   */
  uint16_t colour[4];
  /**
   * Which of the colours that vary between characters it takes, or 0, for `teem_dye` in a shader.
   */
  uint32_t dye;
} TeemVertex;

/**
 * What one morph target does to one part.
 */
typedef struct TeemMorph {
  /**
   * Two for each vertex: what a weight of 1 adds to its position, and to its normal.
   */
  const struct TeemVec3 *changes;
  /**
   * Where its weight is among a pose's sliders.
   */
  uint32_t slider;
} TeemMorph;

/**
 * Triangles that have one material. Their fronts wind anticlockwise.
 */
typedef struct TeemPart {
  /**
   * Several can share one.
   */
  const char *name;
  /**
   * Levels that share them have the same pointer.
   */
  const struct TeemVertex *vertices;
  /**
   * How many there are.
   */
  size_t vertex_count;
  /**
   * Two numbers for each vertex, if a texture takes them, or else null.
   */
  const float *second_uvs;
  /**
   * Three for each triangle.
   */
  const uint32_t *indices;
  /**
   * How many there are. A small part has none at a coarse level.
   */
  size_t index_count;
  /**
   * The three coarsest levels have none.
   */
  const struct TeemMorph *morphs;
  /**
   * How many there are.
   */
  size_t morph_count;
  /**
   * An index into the materials, or `TEEM_NONE` where its colours are baked into its vertices.
   */
  uint32_t material;
  /**
   * It is not drawn for one who has this among its `hidden_parts`.
   */
  uint32_t bit;
} TeemPart;

/**
 * A character's meshes at one level of detail.
 */
typedef struct TeemMesh {
  /**
   * The same parts at every level.
   */
  const struct TeemPart *parts;
  /**
   * How many there are.
   */
  size_t part_count;
  /**
   * Metres that it strays from the full mesh, at a scale of 1. Draw the coarsest that strays by less than a pixel.
   */
  float error;
} TeemMesh;

/**
 * What a character looks like. Its pointers last until it is destroyed.
 */
typedef struct TeemLooks {
  /**
   * The full mesh, and then coarser ones.
   */
  const struct TeemMesh *meshes;
  /**
   * How many there are.
   */
  size_t mesh_count;
  /**
   * What parts refer to.
   */
  const struct TeemMaterialDefinition *materials;
  /**
   * How many there are.
   */
  size_t material_count;
  /**
   * Entries of four numbers, for `teem_dye` in a shader.
   */
  const float *palette;
  /**
   * How many entries there are: at most 272.
   */
  size_t palette_count;
} TeemLooks;

/**
 * A rotation, as a unit quaternion.
 */
typedef struct TeemQuaternion {
  float x;
  float y;
  float z;
  float w;
} TeemQuaternion;

/**
 * A joint's place within its parent: scale, then rotation, then translation.
 */
typedef struct TeemTransform {
  /**
   * In the model's units.
   */
  struct TeemVec3 translation;
  /**
   * {0, 0, 0, 1} for none.
   */
  struct TeemQuaternion rotation;
  /**
   * {1, 1, 1} for none.
   */
  struct TeemVec3 scale;
} TeemTransform;

/**
 * One joint of a model that you make.
 */
typedef struct TeemModelJoint {
  /**
   * What clips and trackers call it.
   */
  const char *name;
  /**
   * From the mesh's space to its own, or null if the mesh was bound at rest.
   */
  const struct TeemMatrix *inverse_bind;
  /**
   * The index of an earlier joint, or `TEEM_NONE` for a root.
   */
  uint32_t parent;
  /**
   * Where it is when no clip says otherwise.
   */
  struct TeemTransform rest;
} TeemModelJoint;

/**
 * Triangles of a model that you make, with one material. Their fronts wind anticlockwise.
 */
typedef struct TeemModelPart {
  /**
   * The name to hide it by.
   */
  const char *name;
  /**
   * Their weights need not be sorted.
   */
  const struct TeemVertex *vertices;
  /**
   * How many there are.
   */
  size_t vertex_count;
  /**
   * Three for each triangle.
   */
  const uint32_t *indices;
  /**
   * How many there are.
   */
  size_t index_count;
  /**
   * Null for plain white.
   */
  const struct TeemMaterialDefinition *material;
} TeemModelPart;

/**
 * What one joint does in a clip.
 */
typedef struct TeemChannel {
  /**
   * The joint's name.
   */
  const char *joint;
  /**
   * Evenly spaced. A single one holds throughout.
   */
  const struct TeemTransform *frames;
  /**
   * How many there are.
   */
  size_t frame_count;
} TeemChannel;

/**
 * A clip of a model that you make. In a loop, its last frame blends into its first.
 */
typedef struct TeemModelClip {
  /**
   * Names such as "idle", "walk" and "run" become actions by themselves.
   */
  const char *name;
  /**
   * One for each joint that moves.
   */
  const struct TeemChannel *channels;
  /**
   * How many there are.
   */
  size_t channel_count;
  /**
   * From 0.01 to 10,000 frames a second.
   */
  float frame_rate;
} TeemModelClip;

/**
 * A model as arrays, in any units. They are copied.
 */
typedef struct TeemModelDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * From 1 to 4,096, parents first.
   */
  const struct TeemModelJoint *joints;
  /**
   * How many there are.
   */
  size_t joint_count;
  /**
   * There need be none, if you draw meshes of your own.
   */
  const struct TeemModelPart *parts;
  /**
   * How many there are.
   */
  size_t part_count;
  /**
   * Its clips.
   */
  const struct TeemModelClip *clips;
  /**
   * How many there are.
   */
  size_t clip_count;
} TeemModelDefinition;

/**
 * Something that blocks one world's level while it is closed, such as a door.
 */
typedef struct TeemBarrier {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemBarrier;

/**
 * A sphere in one world that reports who enters and leaves it.
 */
typedef struct TeemTrap {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemTrap;

/**
 * A circle on the ground, on every floor.
 */
typedef struct TeemFocus {
  /**
   * Its centre.
   */
  struct TeemVec2 at;
  /**
   * Metres.
   */
  float radius;
} TeemFocus;

/**
 * The first thing on a ray.
 */
typedef struct TeemHit {
  /**
   * Where it is.
   */
  struct TeemVec3 position;
  /**
   * Of the surface there.
   */
  struct TeemVec3 normal;
  /**
   * Metres from the ray's origin.
   */
  float distance;
  /**
   * Who it is, or all zeros for the level.
   */
  struct TeemHandle character;
  /**
   * Whether there is anything. If not, the rest is 0.
   */
  bool is_hit;
} TeemHit;

/**
 * Whom to pose, and in how much detail. The default is everyone, in full.
 */
typedef struct TeemViewDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * Radians from the bottom of a camera's picture to the top. Only those whom it sees are then posed, each in as much detail as
   * shows. Default 0: there is no camera.
   */
  float field_of_view;
  /**
   * Where the camera is.
   */
  struct TeemVec3 eye;
  /**
   * A point that it looks at.
   */
  struct TeemVec3 target;
  /**
   * The way that is up in its picture. Default +Y.
   */
  struct TeemVec3 up;
  /**
   * Pixels across its picture. Default 1,920.
   */
  uint32_t width;
  /**
   * Pixels down. Default 1,080.
   */
  uint32_t height;
  /**
   * Pixels of error that each saving may cause. Default 1.
   */
  float tolerance;
  /**
   * Also poses those within this many metres of its view. Default 0.
   */
  float margin;
  /**
   * Also poses those whose shadows may fall in its view, from a sun in this direction. Default zeros: there is none.
   */
  struct TeemVec3 to_sun;
  /**
   * Shows everyone this far through the last step, from 0 to 1. Unless the world `keeps_past`, it has no effect. Default 1.
   */
  float between;
  /**
   * With `has_only`, just these characters are posed, and there is no camera.
   */
  const struct TeemHandle *only;
  /**
   * How many there are.
   */
  size_t only_count;
  /**
   * Default false.
   */
  bool has_only;
  /**
   * Whether those who are small in a camera's picture share their poses, which is many times cheaper. Default false.
   */
  bool shares_poses;
  /**
   * Whether joints take 16 bytes each, in the kinds that allow it. Default false.
   */
  bool is_compact;
} TeemViewDefinition;

/**
 * Where poses are written. Keep one for each camera from frame to frame: it poses only what has changed.
 */
typedef struct TeemPoses {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemPoses;

/**
 * Where a posed character stands, in 48 bytes.
 */
typedef struct TeemInstance {
  /**
   * Where its feet are.
   */
  struct TeemVec3 position;
  /**
   * Its size relative to its kind.
   */
  float scale;
  /**
   * The way that it faces.
   */
  struct TeemQuaternion rotation;
  /**
   * Bits that choose its colours.
   */
  uint32_t variation;
  /**
   * Multiplies its colours: red, green and blue in sRGB, and then 255.
   */
  uint8_t tint[4];
  /**
   * The bits of the parts that are not drawn.
   */
  uint32_t hidden_parts;
  /**
   * In a batch that shares poses, the index of its pose. Otherwise 0, and its pose has its own index.
   */
  uint32_t pose;
} TeemInstance;

/**
 * The same in 16 bytes. Each number stands for itself over 32,767.
 */
typedef struct TeemCompactJoint {
  /**
   * A quaternion of any length, as x, y, z, w.
   */
  int16_t rotation[4];
  /**
   * In the batch's `translation_unit`.
   */
  int16_t translation[3];
  /**
   * In its `scale_unit`.
   */
  int16_t scale;
} TeemCompactJoint;

/**
 * Posed characters of one kind. Its pointers last until its `TeemPoses` are next posed into, or destroyed.
 */
typedef struct TeemBatch {
  /**
   * What they are.
   */
  struct TeemKind kind;
  /**
   * Who they are.
   */
  const struct TeemHandle *handles;
  /**
   * Where each one stands.
   */
  const struct TeemInstance *instances;
  /**
   * How many there are of both.
   */
  size_t count;
  /**
   * `joints_per_pose` for each pose, one pose after another. It is null if they are compact.
   */
  const struct TeemJointMatrix *joints;
  /**
   * The same joints if they are compact, or else null.
   */
  const struct TeemCompactJoint *compact_joints;
  /**
   * The weights of the morph targets: `sliders_per_pose` for each pose.
   */
  const float *sliders;
  /**
   * How many poses there are. Unless they are shared, that is `count`.
   */
  size_t pose_count;
  /**
   * Shared poses are only added to, at the end, while this stays the same. Only the new ones then need uploading.
   */
  uint64_t epoch;
  /**
   * The character's number of joints.
   */
  uint32_t joints_per_pose;
  /**
   * Its number of sliders.
   */
  uint32_t sliders_per_pose;
  /**
   * The metres of a compact translation of 1.
   */
  float translation_unit;
  /**
   * The size of a compact scale of 1.
   */
  float scale_unit;
  /**
   * Whether its members share poses, and so each takes that of its `TeemInstance.pose`.
   */
  bool shares_poses;
} TeemBatch;

/**
 * The threads that a world steps and poses on. The results are the same on any. All zeros means one of Teem's own for
 * each core, which end when the world is destroyed.
 */
typedef struct TeemThreads {
  /**
   * How many share the work. No more than 1,024 can. With 1 it stays on the calling thread. With 0 there is one for each core.
   */
  uint32_t count;
  /**
   * Runs the work on your own threads, so that the world starts none but to load a scenario's background clips, unless it is null. Call `task(work)` up to
   * `count` times, side by side, and return once all those calls have. Each takes work until none is left, and
   * whatever is left after them is done on the calling thread. It must not throw or jump out.
   */
  void (*run)(void *context, uint32_t count, void (*task)(void *work), void *work);
  /**
   * Passed to `run`. It must last as long as the world.
   */
  void *context;
} TeemThreads;

/**
 * A scenario, and what to change in it.
 */
typedef struct TeemScenarioDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * Scales its groups to so many characters in all. Default 0: as it says.
   */
  uint32_t agents;
  /**
   * A TOML file, or the name of a built-in scenario, such as "plaza". With a snapshot it may be null.
   */
  const char *path;
  /**
   * A character's file for every group. Default null: as it says.
   */
  const char *character;
  /**
   * With `has_seed`, this replaces its seed.
   */
  uint64_t seed;
  /**
   * The bytes of a snapshot to go on from: of a scenario's world, or from `teem run --save`. Default null.
   */
  const uint8_t *snapshot;
  /**
   * How many those are.
   */
  size_t snapshot_size;
  /**
   * Default: the disk.
   */
  struct TeemFiles files;
  /**
   * Default: Teem's own, one for each core.
   */
  struct TeemThreads threads;
  /**
   * Default false.
   */
  bool has_seed;
  /**
   * As in `TeemWorldDefinition`.
   */
  bool keeps_past;
} TeemScenarioDefinition;

/**
 * What a scenario asks for, and how far it has got.
 */
typedef struct TeemScenarioInfo {
  /**
   * How many steps it asks for.
   */
  uint64_t ticks;
  /**
   * Steps in a second.
   */
  float tick_rate;
  /**
   * Whether `teem run` would stop here: it has taken those steps, or it runs until it is empty and is.
   */
  bool is_finished;
} TeemScenarioInfo;

/**
 * The saved state of a world.
 */
typedef struct TeemSnapshot {
  /**
   * Opaque. 0 is null.
   */
  uint64_t bits;
} TeemSnapshot;

/**
 * How one character starts.
 */
typedef struct TeemSpawnDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * Where its feet are, within 20 km of the origin. In a level it is put on the floor nearest to that height.
   */
  struct TeemVec3 position;
  /**
   * Default: to stand.
   */
  struct TeemGoal goal;
  /**
   * A number of your own, such as that of your entity, which comes back in its events. Default 0.
   */
  uint64_t user_id;
  /**
   * With `has_heading`, the way that it faces, in radians from +Z towards +X.
   */
  float heading;
  /**
   * Its preferred speed, 0 to 1,000 metres a second. Default 1.34.
   */
  float speed;
  /**
   * Metres from its centre that others keep out of, 0.01 to 100. Default 0: that of the world's movement.
   */
  float radius;
  /**
   * From 0.001 to 1,000. Whoever has the lower does more of the avoiding. Default 1.
   */
  float priority;
  /**
   * Seconds that it waits before setting off. Default 0.
   */
  float delay;
  /**
   * Its size relative to its kind, 0.01 to 100. Default 0: that of its kind, which may vary.
   */
  float scale;
  /**
   * The width, as x, and the length of a box that others go round, as for a cart. Default zeros: it is round.
   */
  struct TeemVec2 hull;
  /**
   * Multiplies its colours, as sRGB in 0xRRGGBB. Default white.
   */
  uint32_t tint;
  /**
   * The bits of the parts that are not drawn. Default 0.
   */
  uint32_t hidden_parts;
  /**
   * A bit for each of 32 groups that it is in. Default 1.
   */
  uint32_t groups;
  /**
   * The groups that it counts as enemies. Default 0.
   */
  uint32_t enemies;
  /**
   * Default false: it faces its goal.
   */
  bool has_heading;
} TeemSpawnDefinition;

/**
 * What a world is made with.
 */
typedef struct TeemWorldDefinition {
  /**
   * Set by the defaults.
   */
  uint32_t size;
  /**
   * A `TeemMovement`. Default `TEEM_MOVEMENT_GAME`.
   */
  uint32_t movement;
  /**
   * Decides everything that is drawn at random. Default 0.
   */
  uint64_t seed;
  /**
   * Where they can walk. The world shares it, so it may be destroyed at once. Default null: an open plane.
   */
  struct TeemLevel level;
  /**
   * Default: Teem's own, one for each core.
   */
  struct TeemThreads threads;
  /**
   * Whether each step first records where everyone is, for `TeemViewDefinition.between`. Default false.
   */
  bool keeps_past;
} TeemWorldDefinition;

/**
 * A world as it is now.
 */
typedef struct TeemWorldInfo {
  /**
   * How many characters it has, which is the length of each column.
   */
  size_t count;
  /**
   * How many steps it has taken.
   */
  uint64_t tick;
  /**
   * The sum of those steps, in seconds.
   */
  double time;
} TeemWorldInfo;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The library's version, such as "0.1.0".
 */
const char *teem_version(void);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_action_defaults(struct TeemActionDefinition *definition, size_t size);

/**
 * Plays an action after `delay` seconds. With the ticket of an earlier one as `after`, and not 0, it follows on from that. Its own
 * ticket comes back in `TEEM_EVENT_KIND_ACTION_FINISHED`.
 */
TeemResult teem_play_action(struct TeemWorld world,
                            struct TeemHandle character,
                            const char *name,
                            float delay,
                            uint64_t after,
                            uint64_t *ticket);

/**
 * Fades out each playing of an action that was asked for.
 */
TeemResult teem_stop_action(struct TeemWorld world, struct TeemHandle character, const char *name);

/**
 * Plays any clip of a character's model in place of its actions, at `rate` times its own speed. Unless it `loops`, it holds its last frame.
 */
TeemResult teem_play_clip(struct TeemWorld world,
                          struct TeemHandle character,
                          const char *name,
                          float rate,
                          bool loops);

/**
 * Forgets a clip that was played.
 */
TeemResult teem_remove_clip(struct TeemWorld world, struct TeemHandle character, const char *name);

/**
 * Has one of a character's trackers turn towards a point. With null it lets go. Either takes 0.3 s.
 */
TeemResult teem_aim(struct TeemWorld world,
                    struct TeemHandle character,
                    const char *tracker,
                    const struct TeemVec3 *point);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_character_defaults(struct TeemCharacterDefinition *definition, size_t size);

/**
 * Makes a model ready for a crowd.
 */
TeemResult teem_character_create(const struct TeemCharacterDefinition *definition, struct TeemCharacter *character);

/**
 * Frees a character, and all that its descriptions point at. Kinds that were made of it go on working.
 */
TeemResult teem_character_destroy(struct TeemCharacter character);

/**
 * Tells of a character's skeleton and its actions.
 */
TeemResult teem_character_info(struct TeemCharacter character, struct TeemCharacterInfo *info);

/**
 * Turns the skinning matrices of one pose into each joint's transform within its parent, to hand a character to your own animator
 * or to hang something from a joint. Both arrays have `joint_count` items.
 */
TeemResult teem_character_local_transforms(struct TeemCharacter character,
                                           const struct TeemJointMatrix *pose,
                                           struct TeemMatrix *transforms,
                                           size_t joint_count);

/**
 * Fills an array with everyone's value of a column: a `TeemColumn`, or one that you have added. `count` must be the world's, and
 * `value_size` the size of one value.
 */
TeemResult teem_column_read(struct TeemWorld world,
                            uint32_t column,
                            void *values,
                            size_t count,
                            size_t value_size);

/**
 * The same for `count` characters of your choice.
 */
TeemResult teem_column_read_some(struct TeemWorld world,
                                 uint32_t column,
                                 const struct TeemHandle *handles,
                                 void *values,
                                 size_t count,
                                 size_t value_size);

/**
 * Replaces everyone's value of a column. Those that are as they were have no effect, so a column can be read, edited and written
 * back. If any is refused, none changes.
 */
TeemResult teem_column_write(struct TeemWorld world,
                             uint32_t column,
                             const void *values,
                             size_t count,
                             size_t value_size);

/**
 * The same for `count` characters of your choice.
 */
TeemResult teem_column_write_some(struct TeemWorld world,
                                  uint32_t column,
                                  const struct TeemHandle *handles,
                                  const void *values,
                                  size_t count,
                                  size_t value_size);

/**
 * Gives every character a `float` of your own, such as health, which starts at `initial`. States can test it and add to it. It is
 * hashed and saved under `name`.
 */
TeemResult teem_column_add(struct TeemWorld world,
                           const char *name,
                           float initial,
                           uint32_t *column);

/**
 * Applies commands in order. One that is refused, as for a character who has gone, does not stop the rest. The result is then that
 * of the first such, and its place has its index.
 */
TeemResult teem_world_apply(struct TeemWorld world,
                            const struct TeemCommand *commands,
                            size_t count);

/**
 * Why this thread's last failed call failed, in words for people. It is never null, and lasts until the next failure.
 */
const char *teem_error_message(void);

/**
 * The argument or the setting at fault in that call, such as "states.2.name", or "" where the message alone says. It lasts as long.
 */
const char *teem_error_place(void);

/**
 * Lists what happened in the last step, in an order that repeats. They stay until the next step.
 */
TeemResult teem_world_events(struct TeemWorld world, struct TeemEvent *events, size_t capacity, size_t *count);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_formation_defaults(struct TeemFormationDefinition *definition, size_t size);

/**
 * Writes where `count` members stand round a centre, from the front: places to spawn them at.
 */
TeemResult teem_formation_positions(const struct TeemFormationDefinition *definition,
                                    struct TeemVec3 centre,
                                    float heading,
                                    struct TeemVec3 *positions,
                                    size_t count);

/**
 * Has up to 10,000 characters form up round their middle. Each leaves any formation that it was in.
 */
TeemResult teem_formation_add(struct TeemWorld world,
                              const struct TeemFormationDefinition *definition,
                              const struct TeemHandle *members,
                              size_t member_count,
                              struct TeemFormation *formation);

/**
 * Adds members to a formation, which forms anew.
 */
TeemResult teem_formation_join(struct TeemWorld world,
                               struct TeemFormation formation,
                               const struct TeemHandle *members,
                               size_t member_count);

/**
 * Has a formation take up another shape, and go on with its order.
 */
TeemResult teem_formation_reshape(struct TeemWorld world,
                                  struct TeemFormation formation,
                                  const struct TeemFormationDefinition *definition);

/**
 * Gives a formation a new order.
 */
TeemResult teem_formation_order(struct TeemWorld world, struct TeemFormation formation, const struct TeemMarch *march);

/**
 * Tells of a formation.
 */
TeemResult teem_formation_info(struct TeemWorld world, struct TeemFormation formation, struct TeemFormationInfo *info);

/**
 * Breaks a formation up. Its members then stand.
 */
TeemResult teem_formation_remove(struct TeemWorld world, struct TeemFormation formation);

/**
 * Adds a route through stages, for goals to take. `end` is a `TeemRouteEnd`.
 */
TeemResult teem_route_add(struct TeemWorld world,
                          const struct TeemStage *stages,
                          size_t stage_count,
                          uint32_t end,
                          struct TeemRoute *route);

/**
 * Removes a route, unless a state leads along it. Whoever is on it stands.
 */
TeemResult teem_route_remove(struct TeemWorld world, struct TeemRoute route);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_kind_defaults(struct TeemKindDefinition *definition, size_t size);

/**
 * Adds a kind to spawn. Each is stepped and posed in batches of its own, so prefer few.
 */
TeemResult teem_kind_add(struct TeemWorld world, const struct TeemKindDefinition *definition, struct TeemKind *kind);

/**
 * Removes a kind, and despawns everyone who is of it.
 */
TeemResult teem_kind_remove(struct TeemWorld world, struct TeemKind kind);

/**
 * Lists a world's kinds.
 */
TeemResult teem_world_kinds(struct TeemWorld world, struct TeemKind *kinds, size_t capacity, size_t *count);

/**
 * Gives you what a kind looks like, as a character that you must destroy.
 */
TeemResult teem_kind_character(struct TeemWorld world, struct TeemKind kind, struct TeemCharacter *character);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_level_defaults(struct TeemLevelDefinition *definition, size_t size);

/**
 * Makes a level. Baking one takes all cores, on threads that end before this returns.
 */
TeemResult teem_level_create(const struct TeemLevelDefinition *definition, struct TeemLevel *level);

/**
 * Lists the bytes of what was left out of a level or is doubtful in it, a line each, and then a zero.
 */
TeemResult teem_level_warnings(struct TeemLevel level, char *text, size_t capacity, size_t *count);

/**
 * Frees a level. Worlds that were given it go on working.
 */
TeemResult teem_level_destroy(struct TeemLevel level);

/**
 * Replaces a world's level, or with null leaves an open plane. Everyone is put on the nearest ground, and finds a new way.
 */
TeemResult teem_world_set_level(struct TeemWorld world,
                                struct TeemLevel level);

/**
 * Gives you a world's level as it is now, with its closed barriers, which you must destroy. It is null for an open plane.
 */
TeemResult teem_world_level(struct TeemWorld world,
                            struct TeemLevel *level);

/**
 * Finds the point on the ground at a position's x and z, on the floor nearest to its height.
 */
TeemResult teem_level_ground(struct TeemLevel level, struct TeemVec3 position, struct TeemVec3 *ground);

/**
 * Lists the corners of the shortest path for a body of `radius` metres, from the start to the end.
 */
TeemResult teem_level_path(struct TeemLevel level,
                           struct TeemVec3 from,
                           struct TeemVec3 to,
                           float radius,
                           struct TeemVec3 *points,
                           size_t capacity,
                           size_t *count);

/**
 * Lists the corners of the triangles of a level's ground, walls and closed barriers, three for each, to draw.
 */
TeemResult teem_level_triangles(struct TeemLevel level, struct TeemVec3 *corners, size_t capacity, size_t *count);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_material_defaults(struct TeemMaterialDefinition *definition, size_t size);

/**
 * Tells of a character's meshes and materials. The first call is slow, as it makes the coarser meshes.
 */
TeemResult teem_character_looks(struct TeemCharacter character, struct TeemLooks *looks);

/**
 * Reads glTF, FBX or BVH. `files` may be null, for the disk.
 */
TeemResult teem_model_load(const char *path, const struct TeemFiles *files, struct TeemModel *model);

/**
 * Gives a model every clip of another, such as those of a file that has only clips. Joints are matched by name, and clips from another
 * humanoid are retargeted. Characters that were made of it before stay as they are.
 */
TeemResult teem_model_add_clips(struct TeemModel model,
                                struct TeemModel source);

/**
 * Lists the bytes of what was lost or guessed on import, a line each, and then a zero.
 */
TeemResult teem_model_warnings(struct TeemModel model, char *text, size_t capacity, size_t *count);

/**
 * Frees a model. Characters that were made of it go on working.
 */
TeemResult teem_model_destroy(struct TeemModel model);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_model_defaults(struct TeemModelDefinition *definition, size_t size);

/**
 * Makes a model of your own skeleton, meshes and clips.
 */
TeemResult teem_model_create(const struct TeemModelDefinition *definition, struct TeemModel *model);

/**
 * Adds a barrier on the floor within 1.8 m of the height `floor`. Whoever is under it when it closes is put beside it.
 */
TeemResult teem_barrier_add(struct TeemWorld world,
                            struct TeemPolygon polygon,
                            float floor,
                            bool is_closed,
                            struct TeemBarrier *barrier);

/**
 * Opens or closes a barrier.
 */
TeemResult teem_barrier_set(struct TeemWorld world, struct TeemBarrier barrier, bool is_closed);

/**
 * Takes a barrier away.
 */
TeemResult teem_barrier_remove(struct TeemWorld world, struct TeemBarrier barrier);

/**
 * Adds a trap for the feet of those in any of `groups`. Its `tag` is for its events and for tests. With an `owner` that is not all
 * zeros, its centre is in that character's space, and it goes when that one does.
 */
TeemResult teem_trap_add(struct TeemWorld world,
                         struct TeemVec3 centre,
                         float radius,
                         struct TeemHandle owner,
                         uint32_t groups,
                         uint32_t tag,
                         struct TeemTrap *trap);

/**
 * Takes a trap away.
 */
TeemResult teem_trap_remove(struct TeemWorld world, struct TeemTrap trap);

/**
 * Keeps the simulation's full detail only within these circles, such as round each camera. Elsewhere, characters avoid each other and
 * choose their actions less often. With none, which is the default, it keeps it everywhere.
 */
TeemResult teem_world_set_foci(struct TeemWorld world,
                               const struct TeemFocus *foci,
                               size_t count);

/**
 * Finds the first character on a ray, or the level if that is nearer, within `reach` metres. It passes through the one to `ignore`,
 * which may be all zeros.
 */
TeemResult teem_world_cast(struct TeemWorld world,
                           struct TeemVec3 origin,
                           struct TeemVec3 direction,
                           float reach,
                           struct TeemHandle ignore,
                           struct TeemHit *hit);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_view_defaults(struct TeemViewDefinition *definition, size_t size);

/**
 * Makes a place to pose into.
 */
TeemResult teem_poses_create(struct TeemPoses *poses);

/**
 * Frees it.
 */
TeemResult teem_poses_destroy(struct TeemPoses poses);

/**
 * Blends the clips of everyone in a view. It only reads the world.
 */
TeemResult teem_world_pose(struct TeemWorld world, const struct TeemViewDefinition *view, struct TeemPoses poses);

/**
 * Lists what was last posed. A kind has at most two batches: those with poses of their own, and those who share.
 */
TeemResult teem_poses_batches(struct TeemPoses poses, struct TeemBatch *batches, size_t capacity, size_t *count);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_scenario_defaults(struct TeemScenarioDefinition *definition, size_t size);

/**
 * Makes the world of a scenario. It is read, changed, posed and destroyed as any other.
 */
TeemResult teem_scenario_start(const struct TeemScenarioDefinition *definition, struct TeemWorld *world);

/**
 * Advances the world of a scenario by one tick, with its inflows, its timed events and its scripts.
 */
TeemResult teem_scenario_step(struct TeemWorld world);

/**
 * Tells of the scenario of a world.
 */
TeemResult teem_scenario_info(struct TeemWorld world, struct TeemScenarioInfo *info);

/**
 * Lists everyone in a scenario, in the order of its groups. The handle of one who has left, or has yet to come, is stale.
 */
TeemResult teem_scenario_handles(struct TeemWorld world,
                                 struct TeemHandle *handles,
                                 size_t capacity,
                                 size_t *count);

/**
 * Lists the bytes of what a scenario's files and scripts have been warned of, a line each, and then a zero.
 */
TeemResult teem_scenario_warnings(struct TeemWorld world, char *text, size_t capacity, size_t *count);

/**
 * Points at the functions that skin a vertex, in a `TeemLanguage`, to put in your own shader. The text lasts for ever, and says at its
 * top what it needs.
 */
TeemResult teem_skinning_source(uint32_t language,
                                const char **source);

/**
 * Saves all of a world's state. Every later version of Teem opens it. A scenario's world is refused if it has a script,
 * or once you have added a kind or a column to it or changed its level.
 */
TeemResult teem_snapshot_create(struct TeemWorld world, struct TeemSnapshot *snapshot);

/**
 * Points at a snapshot's bytes, which last until it is destroyed.
 */
TeemResult teem_snapshot_bytes(struct TeemSnapshot snapshot, const uint8_t **bytes, size_t *size);

/**
 * Frees a snapshot.
 */
TeemResult teem_snapshot_destroy(struct TeemSnapshot snapshot);

/**
 * Puts a world back as a snapshot has it, to the bit. It needs the same level, and the same kinds and columns added in the same
 * order. If the snapshot is refused, nothing changes. For a scenario, give the bytes to `teem_scenario_start`.
 */
TeemResult teem_world_restore(struct TeemWorld world,
                              const uint8_t *bytes,
                              size_t size);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_spawn_defaults(struct TeemSpawnDefinition *definition, size_t size);

/**
 * Adds `count` characters of one kind, and writes as many handles. If any is refused, none is added.
 */
TeemResult teem_world_spawn(struct TeemWorld world,
                            struct TeemKind kind,
                            const struct TeemSpawnDefinition *spawns,
                            size_t count,
                            struct TeemHandle *handles);

/**
 * Removes characters. If any handle is stale, none is removed.
 */
TeemResult teem_world_despawn(struct TeemWorld world, const struct TeemHandle *handles, size_t count);

/**
 * Whether a world has this character. It is false for a world that is null, destroyed or being changed.
 */
bool teem_world_contains(struct TeemWorld world, struct TeemHandle handle);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_state_defaults(struct TeemStateDefinition *definition, size_t size);

/**
 * Fills in the defaults. `size` is that of the struct.
 */
TeemResult teem_world_defaults(struct TeemWorldDefinition *definition, size_t size);

/**
 * Makes an empty world.
 */
TeemResult teem_world_create(const struct TeemWorldDefinition *definition, struct TeemWorld *world);

/**
 * Frees a world, and waits for its threads to end.
 */
TeemResult teem_world_destroy(struct TeemWorld world);

/**
 * Advances everyone by `seconds`, from 0 to 1. For the world of a scenario, call `teem_scenario_step`.
 */
TeemResult teem_world_step(struct TeemWorld world, float seconds);

/**
 * Changes how the crowd walks, to a `TeemMovement`. Those who are there keep their radii.
 */
TeemResult teem_world_set_movement(struct TeemWorld world, uint32_t movement);

/**
 * Tells of a world.
 */
TeemResult teem_world_info(struct TeemWorld world, struct TeemWorldInfo *info);

/**
 * A hash of all the state and of every event so far, to compare runs by. In 16 hexadecimal digits it is the `state_hash` of
 * `teem run`. It holds within one version of Teem.
 */
TeemResult teem_world_hash(struct TeemWorld world,
                           uint64_t *hash);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

/** A `TeemActionDefinition` with its defaults. */
static inline TeemActionDefinition teem_default_action(void) {
  TeemActionDefinition definition;
  teem_action_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemCharacterDefinition` with its defaults. */
static inline TeemCharacterDefinition teem_default_character(void) {
  TeemCharacterDefinition definition;
  teem_character_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemFormationDefinition` with its defaults. */
static inline TeemFormationDefinition teem_default_formation(void) {
  TeemFormationDefinition definition;
  teem_formation_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemKindDefinition` with its defaults. */
static inline TeemKindDefinition teem_default_kind(void) {
  TeemKindDefinition definition;
  teem_kind_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemLevelDefinition` with its defaults. */
static inline TeemLevelDefinition teem_default_level(void) {
  TeemLevelDefinition definition;
  teem_level_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemMaterialDefinition` with its defaults. */
static inline TeemMaterialDefinition teem_default_material(void) {
  TeemMaterialDefinition definition;
  teem_material_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemModelDefinition` with its defaults. */
static inline TeemModelDefinition teem_default_model(void) {
  TeemModelDefinition definition;
  teem_model_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemViewDefinition` with its defaults. */
static inline TeemViewDefinition teem_default_view(void) {
  TeemViewDefinition definition;
  teem_view_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemScenarioDefinition` with its defaults. */
static inline TeemScenarioDefinition teem_default_scenario(void) {
  TeemScenarioDefinition definition;
  teem_scenario_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemSpawnDefinition` with its defaults. */
static inline TeemSpawnDefinition teem_default_spawn(void) {
  TeemSpawnDefinition definition;
  teem_spawn_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemStateDefinition` with its defaults. */
static inline TeemStateDefinition teem_default_state(void) {
  TeemStateDefinition definition;
  teem_state_defaults(&definition, sizeof definition);
  return definition;
}

/** A `TeemWorldDefinition` with its defaults. */
static inline TeemWorldDefinition teem_default_world(void) {
  TeemWorldDefinition definition;
  teem_world_defaults(&definition, sizeof definition);
  return definition;
}

#endif /* TEEM_H */
