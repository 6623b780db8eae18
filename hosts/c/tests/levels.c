/* Levels, goals and formations. */
#include "check.h"

static const TeemVec2 HALL[] = {{0, 0}, {20, 0}, {20, 10}, {0, 10}};
static const TeemVec2 WALL[] = {{9, -1}, {10, -1}, {10, 8}, {9, 8}};

static TeemWorld world_on(const TeemLevelDefinition *level) {
    TeemWorld world;
    TeemWorldDefinition definition = teem_default_world();
    OK(teem_level_create(level, &definition.level));
    OK(teem_world_create(&definition, &world));
    OK(teem_level_destroy(definition.level));
    return world;
}

TEST(a_walker_goes_round_a_wall_unless_its_door_is_shut) {
    TeemLevelDefinition hall = teem_default_level();
    hall.floors = &(TeemFloor){.outline = {HALL, 4}, .obstacles = &(TeemPolygon){WALL, 4}, .obstacle_count = 1};
    hall.floor_count = 1;
    TeemWorld world = world_on(&hall);
    TeemLevel level;
    TeemVec3 points[16];
    size_t count;
    OK(teem_world_level(world, &level));
    OK(teem_level_path(level, (TeemVec3){2, 0, 2}, (TeemVec3){18, 0, 2}, 0.25f, points, LENGTH(points), &count));
    CHECK(count > 2 && points[count / 2].z > 8 && points[count - 1].x == 18);
    REFUSED(teem_level_ground(level, (TeemVec3){9.5f, 0, 2}, points), OFF_LEVEL, "position");
    OK(teem_level_destroy(level));

    TeemBarrier door;
    OK(teem_barrier_add(world, (TeemPolygon){(TeemVec2[]){{9, 7}, {10, 7}, {10, 11}, {9, 11}}, 4}, 0, true, &door));
    TeemHandle walker = spawn_one(world, add_people(world), (TeemVec3){2, 0, 2}, reach(18, 2));
    step_until(world, TEEM_EVENT_KIND_UNREACHABLE);
    OK(teem_barrier_set(world, door, false));
    OK(teem_world_apply(world, &(TeemCommand){.kind = TEEM_COMMAND_KIND_SET_GOAL, .character = walker, .goal = reach(18, 2)}, 1));
    TeemTrap trap;
    OK(teem_trap_add(world, (TeemVec3){9.5f, 0, 9}, 1.5f, (TeemHandle){0}, 1, 42, &trap));
    TeemEvent entered = step_until(world, TEEM_EVENT_KIND_TRAP_ENTERED);
    CHECK(entered.id == trap.bits && entered.index == 42);
    step_until(world, TEEM_EVENT_KIND_ARRIVED);
    CHECK(distance(position_of(world, walker), (TeemVec3){18, 0, 2}) < 1);

    TeemHit hit;
    TeemVec3 above = position_of(world, walker);
    above.y = 10;
    OK(teem_world_cast(world, above, (TeemVec3){0, -1, 0}, 100, (TeemHandle){0}, &hit));
    CHECK(hit.is_hit && hit.character.generation == walker.generation && hit.position.y > 1.5f);
    OK(teem_world_cast(world, above, (TeemVec3){0, -1, 0}, 100, walker, &hit));
    CHECK(hit.is_hit && hit.character.generation == 0 && fabsf(hit.distance - 10) < 0.01f);
    OK(teem_trap_remove(world, trap));
    OK(teem_barrier_remove(world, door));
    OK(teem_world_destroy(world));
}

TEST(a_route_leads_upstairs_and_out) {
    TeemLevelDefinition house = teem_default_level();
    house.floors = (TeemFloor[]){{.outline = {HALL, 4}}, {.outline = {HALL, 4}, .height = 3}};
    house.floor_count = 2;
    house.flights = &(TeemFlight){.from = {6, 0, 5}, .to = {12, 3, 5}, .width = 2};
    house.flight_count = 1;
    TeemWorld world = world_on(&house);
    TeemArea below = reach(2, 8).area;
    TeemArea above = {.min = {17, 1}, .max = {19, 3}, .floor = 3, .has_floor = true};
    TeemGoal goal = {.kind = TEEM_GOAL_KIND_ROUTE};
    OK(teem_route_add(world, (TeemStage[]){{&below, 1}, {&above, 1}}, 2, TEEM_ROUTE_END_LEAVE, &goal.route));
    TeemHandle walker = spawn_one(world, add_people(world), (TeemVec3){2, 0, 2}, goal);
    OK(teem_column_write(world, TEEM_COLUMN_USER_ID, &(uint64_t){77}, 1, sizeof(uint64_t)));
    TeemEvent left = step_until(world, TEEM_EVENT_KIND_LEFT);
    CHECK(left.user_id == 77 && fabsf(left.position.y - 3) < 0.01f && !teem_world_contains(world, walker));
    OK(teem_route_remove(world, goal.route));
    OK(teem_world_destroy(world));
}

TEST(a_level_is_baked_from_the_hosts_triangles) {
    TeemLevelDefinition slope = teem_default_level();
    slope.vertices = (TeemVec3[]){{0, 0, 0}, {0, 0, 10}, {10, 2, 10}, {10, 2, 0}};
    slope.vertex_count = 4;
    slope.indices = (uint32_t[]){0, 1, 2, 0, 2, 4};
    slope.index_count = 6;
    TeemLevel level;
    REFUSED(teem_level_create(&slope, &level), INVALID, "indices.5.index");
    slope.indices = (uint32_t[]){0, 1, 2, 0, 2, 3};
    OK(teem_level_create(&slope, &level));
    TeemWorld world = plain_world();
    TeemHandle stander = spawn_one(world, add_people(world), (TeemVec3){5, 0, 5}, (TeemGoal){0});
    OK(teem_world_set_level(world, level));
    CHECK(fabsf(position_of(world, stander).y - 1) < 0.01f);
    OK(teem_level_destroy(level));
    OK(teem_world_destroy(world));
}

TEST(a_formation_marches_and_forms_again) {
    enum { COUNT = 12 };
    TeemWorld world = plain_world();
    TeemKind kind = add_people(world);
    TeemFormationDefinition block = teem_default_formation();
    block.shape = TEEM_SHAPE_BLOCK;
    block.columns = 4;
    TeemVec3 positions[COUNT];
    TeemHandle members[COUNT];
    OK(teem_formation_positions(&block, (TeemVec3){0}, 0, positions, COUNT));
    for (int index = 0; index < COUNT; index++) {
        members[index] = spawn_one(world, kind, positions[index], (TeemGoal){0});
    }
    TeemFormation formation;
    OK(teem_formation_add(world, &block, members, COUNT - 1, &formation));
    OK(teem_formation_join(world, formation, members + COUNT - 1, 1));
    block.shape = TEEM_SHAPE_LINE;
    OK(teem_formation_reshape(world, formation, &block));
    OK(teem_formation_order(world, formation, &(TeemMarch){.goal = reach(0, 15), .has_facing = true}));
    CHECK(step_until(world, TEEM_EVENT_KIND_FORMATION_ARRIVED).id == formation.bits);
    TeemFormationInfo info;
    OK(teem_formation_info(world, formation, &info));
    CHECK(info.has_arrived && info.count == COUNT && fabsf(info.centre.z - 15) < 1);
    for (int index = 0; index < COUNT; index++) {
        CHECK(fabsf(position_of(world, members[index]).z - info.centre.z) < 0.6f);
    }
    OK(teem_formation_remove(world, formation));
    OK(teem_world_destroy(world));
}

TEST(columns_read_back_what_was_written) {
    TeemWorld world = plain_world();
    TeemKind kinds[] = {add_people(world), add_people(world)};
    TeemHandle leader = spawn_one(world, kinds[0], (TeemVec3){0}, (TeemGoal){0});
    TeemHandle follower = spawn_one(world, kinds[1], (TeemVec3){5, 0, 0}, (TeemGoal){0});
    TeemKind found[2];
    OK(teem_column_read(world, TEEM_COLUMN_KIND, found, 2, sizeof *found));
    CHECK(found[0].bits == kinds[0].bits && found[1].bits == kinds[1].bits);
    TeemGoal goals[] = {reach(0, 9), {.kind = TEEM_GOAL_KIND_FOLLOW, .other = leader, .distance = 2}};
    OK(teem_column_write(world, TEEM_COLUMN_GOAL, goals, 2, sizeof *goals));
    memset(goals, 0, sizeof goals);
    OK(teem_column_read(world, TEEM_COLUMN_GOAL, goals, 2, sizeof *goals));
    CHECK(goals[0].area.max.z == 9.5f && goals[1].kind == TEEM_GOAL_KIND_FOLLOW && goals[1].distance == 2);

    TeemCommand commands[] = {{.kind = TEEM_COMMAND_KIND_PUSH}, {.kind = TEEM_COMMAND_KIND_TAKE_CONTROL, .character = leader}};
    REFUSED(teem_world_apply(world, commands, 2), STALE, "commands.0");
    OK(teem_column_write_some(world, TEEM_COLUMN_VELOCITY, &leader, &(TeemVec3){0, 0, -1}, 1, sizeof(TeemVec3)));
    OK(teem_world_set_foci(world, &(TeemFocus){.radius = 50}, 1));
    step(world, 300);
    CHECK(distance(position_of(world, leader), (TeemVec3){0, 0, -10}) < 0.1f);
    CHECK(distance(position_of(world, leader), position_of(world, follower)) < 3);
    OK(teem_world_destroy(world));
}
