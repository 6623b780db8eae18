/* Models, machines, actions and poses. */
#include "check.h"

static TeemKind add_kind(TeemWorld world, TeemCharacter character) {
    TeemKind kind;
    TeemKindDefinition definition = teem_default_kind();
    definition.character = character;
    OK(teem_kind_add(world, &definition, &kind));
    return kind;
}

static TeemBatch pose_all(TeemWorld world, TeemPoses poses) {
    TeemBatch batch;
    size_t count;
    TeemViewDefinition view = teem_default_view();
    OK(teem_world_pose(world, &view, poses));
    OK(teem_poses_batches(poses, &batch, 1, &count));
    CHECK(count == 1);
    return batch;
}

static TeemTransform at(float x, float y) {
    return (TeemTransform){{x, y, 0}, {0, 0, 0, 1}, {1, 1, 1}};
}

TEST(a_model_from_arrays_is_posed_by_its_own_clip) {
    TeemVertex vertices[3] = {{.position = {0, 0, 0}}, {.position = {0.5f, 0, 0}}, {.position = {0, 1.8f, 0}, .joints = {1}}};
    for (int index = 0; index < 3; index++) {
        vertices[index].normal.z = vertices[index].weights[0] = 1;
    }
    TeemMaterialDefinition paint = teem_default_material();
    paint.name = "paint";
    paint.texture.pixels = (uint8_t[]){10, 20, 30, 255};
    paint.texture.width = paint.texture.height = 1;
    TeemModelJoint joints[] = {{"foot", NULL, TEEM_NONE, at(0, 0)}, {"top", NULL, 5, at(0, 1.8f)}};
    TeemModelDefinition post = teem_default_model();
    post.joints = joints;
    post.joint_count = 2;
    post.parts = &(TeemModelPart){"post", vertices, 3, (uint32_t[]){0, 1, 2}, 3, &paint};
    post.part_count = 1;
    post.clips = &(TeemModelClip){"idle", &(TeemChannel){"top", (TeemTransform[]){at(0.3f, 1.8f), at(0.3f, 1.8f)}, 2}, 1, 2};
    post.clip_count = 1;
    TeemCharacterDefinition definition = teem_default_character();
    REFUSED(teem_model_create(&post, &definition.model), INVALID, "joints.1.parent");
    joints[1].parent = 0;
    OK(teem_model_create(&post, &definition.model));
    TeemCharacter character;
    OK(teem_character_create(&definition, &character));
    OK(teem_model_destroy(definition.model));

    TeemLooks looks;
    OK(teem_character_looks(character, &looks));
    const TeemPart *part = looks.meshes[0].parts;
    CHECK(strcmp(looks.materials[part->material].name, "paint") == 0 && looks.materials[part->material].texture.pixels[2] == 30);
    TeemWorld world = plain_world();
    spawn_one(world, add_kind(world, character), (TeemVec3){4, 0, 2}, (TeemGoal){0});
    step(world, 30);
    TeemPoses poses;
    OK(teem_poses_create(&poses));
    TeemBatch batch = pose_all(world, poses);
    CHECK(distance(skinned(&part->vertices[2], batch.joints, batch.instances), (TeemVec3){4.3f, 1.8f, 2}) < 0.002f);
    TeemMatrix locals[2];
    OK(teem_character_local_transforms(character, batch.joints, locals, 2));
    CHECK(fabsf(locals[1].values[12] - 0.3f) < 0.002f);
    OK(teem_poses_destroy(poses));
    OK(teem_character_destroy(character));
    OK(teem_world_destroy(world));
}

/* The Knight, with a blow of its own and a head that turns. */
static TeemCharacter knight(void) {
    TeemActionDefinition chop = teem_default_action();
    chop.name = "chop";
    chop.clip = "1H_Melee_Attack_Chop";
    chop.cues = &(TeemCue){"hit", 10};
    chop.cue_count = 1;
    TeemCharacterDefinition definition = teem_default_character();
    OK(teem_model_load(data_file("gltf/KayKit/Knight.glb"), NULL, &definition.model));
    definition.height = 1.8f;
    definition.actions = &chop;
    definition.action_count = 1;
    definition.trackers = &(TeemTracker){"look", "head"};
    definition.tracker_count = 1;
    definition.hidden = (const char *[]){"*Shield"};
    definition.hidden_count = 1;
    TeemCharacter character;
    OK(teem_character_create(&definition, &character));
    OK(teem_model_destroy(definition.model));
    return character;
}

TEST(a_files_character_has_its_skeleton_and_coarser_meshes) {
    TeemCharacter character = knight();
    TeemCharacterInfo info;
    OK(teem_character_info(character, &info));
    CHECK(info.joint_count == 41 && info.joints[0].parent == TEEM_NONE && fabsf(info.height - 1.8f) < 0.01f);
    CHECK(strcmp(info.actions[0].name, "chop") == 0);
    TeemLooks looks;
    OK(teem_character_looks(character, &looks));
    size_t indices[6] = {0};
    CHECK(looks.mesh_count == LENGTH(indices));
    for (size_t level = 0; level < looks.mesh_count; level++) {
        const TeemMesh *mesh = &looks.meshes[level];
        for (const TeemPart *part = mesh->parts; part < mesh->parts + mesh->part_count; part++) {
            CHECK(!strstr(part->name, "Shield"));
            CHECK(level < 3 ? looks.materials[part->material].texture.width > 1 : part->material == TEEM_NONE);
            indices[level] += part->index_count;
            for (size_t index = 0; index < part->index_count; index++) {
                CHECK(part->indices[index] < part->vertex_count && part->vertices[part->indices[index]].joints[0] < 41);
            }
        }
    }
    CHECK(indices[5] > 0 && indices[5] * 20 < indices[0]);
    OK(teem_character_destroy(character));
}

TEST(actions_report_their_tickets_and_a_tracker_turns_the_head) {
    TeemCharacter character = knight();
    TeemCharacterInfo info;
    OK(teem_character_info(character, &info));
    TeemWorld world = plain_world();
    TeemKind kind = add_kind(world, character);
    TeemHandle hero = spawn_one(world, kind, (TeemVec3){0}, (TeemGoal){0});
    uint64_t ticket;
    OK(teem_play_action(world, hero, "chop", 0.5f, 0, &ticket));
    CHECK(ticket != 0 && step_until(world, TEEM_EVENT_KIND_CUE).id == ticket);
    CHECK(step_until(world, TEEM_EVENT_KIND_ACTION_FINISHED).id == ticket);
    OK(teem_play_clip(world, hero, "Cheer", 2, false));
    step_until(world, TEEM_EVENT_KIND_CLIP_ENDED);
    OK(teem_remove_clip(world, hero, "Cheer"));

    size_t head = 0;
    while (strcmp(info.joints[head].name, "head") != 0) {
        CHECK(++head < info.joint_count);
    }
    TeemPoses poses;
    OK(teem_poses_create(&poses));
    OK(teem_aim(world, hero, "look", &(TeemVec3){10, 1.5f, 10}));
    step(world, 30);
    /* How much of its front now points along +X. */
    CHECK(pose_all(world, poses).joints[head].rows[2] > 0.35f);
    OK(teem_aim(world, hero, "look", NULL));
    step(world, 30);
    CHECK(fabsf(pose_all(world, poses).joints[head].rows[2]) < 0.15f);
    OK(teem_poses_destroy(poses));
    OK(teem_character_destroy(character));
    OK(teem_world_destroy(world));
}

TEST(a_machine_hunts_its_enemy_down) {
    TeemWorld world = plain_world();
    uint32_t health;
    OK(teem_column_add(world, "health", 3, &health));
    TeemStateDefinition states[] = {teem_default_state(), teem_default_state(), teem_default_state(), teem_default_state()};
    states[0].name = "hunt";
    states[0].target_radius = 50;
    states[0].stance = TEEM_STANCE_PURSUE;
    states[0].transitions = &(TeemTransition){"strike", &(TeemTest){.kind = TEEM_TEST_KIND_ENEMY_NEAR, .number = 1.5f}, 1};
    states[0].transition_count = 1;
    states[1].name = "strike";
    states[1].target_radius = 2;
    states[1].timeout = 0.5f;
    states[1].then = "hunt";
    states[1].additions = &(TeemAddition){health, -1, true};
    states[1].addition_count = 1;
    states[2].name = "gone";
    states[2].leaves = true;
    states[3].transitions = &(TeemTransition){"goon", &(TeemTest){.kind = TEEM_TEST_KIND_BELOW, .bits = health, .number = 0.5f}, 1};
    states[3].transition_count = 1;
    TeemKind kind;
    TeemKindDefinition definition = teem_default_kind();
    definition.states = states;
    definition.state_count = LENGTH(states);
    CHECK(teem_kind_add(world, &definition, &kind) == TEEM_RESULT_UNKNOWN && strstr(teem_error_message(), "goon"));
    states[3].transitions = &(TeemTransition){"gone", states[3].transitions->tests, 1};
    OK(teem_kind_add(world, &definition, &kind));

    TeemSpawnDefinition spawns[] = {teem_default_spawn(), teem_default_spawn()};
    spawns[0].enemies = spawns[1].groups = 2;
    spawns[1].position.x = 10;
    spawns[1].user_id = 9;
    TeemHandle handles[2];
    OK(teem_world_spawn(world, kind, spawns, 2, handles));
    CHECK(step_until(world, TEEM_EVENT_KIND_LEFT).user_id == 9);
    float left;
    OK(teem_column_read(world, health, &left, 1, sizeof left));
    CHECK(left == 3 && position_of(world, handles[0]).x > 8);
    OK(teem_world_destroy(world));
}

TEST(a_model_takes_the_clips_of_another_file) {
    TeemActionDefinition cheer = teem_default_action();
    cheer.name = cheer.clip = "Cheer";
    TeemCharacterDefinition definition = teem_default_character();
    definition.actions = &cheer;
    definition.action_count = 1;
    TeemModel source;
    TeemCharacter character;
    OK(teem_model_load(data_file("gltf/CesiumMan.glb"), NULL, &definition.model));
    OK(teem_model_load(data_file("gltf/KayKit/Knight.glb"), NULL, &source));
    CHECK(teem_character_create(&definition, &character) == TEEM_RESULT_UNKNOWN);
    OK(teem_model_add_clips(definition.model, source));
    OK(teem_character_create(&definition, &character));
    size_t count;
    OK(teem_model_warnings(definition.model, NULL, 0, &count));
    char *text = malloc(count);
    OK(teem_model_warnings(definition.model, text, count, &count));
    CHECK(strlen(text) == count - 1);
    free(text);
    OK(teem_character_destroy(character));
    OK(teem_model_destroy(source));
    OK(teem_model_destroy(definition.model));
}

TEST(only_those_who_are_asked_for_are_posed) {
    TeemWorld world = plain_world();
    TeemKind kind = add_people(world);
    spawn_one(world, kind, (TeemVec3){0}, (TeemGoal){0});
    OK(teem_world_set_movement(world, TEEM_MOVEMENT_PEDESTRIAN));
    TeemHandle slim = spawn_one(world, kind, (TeemVec3){3, 0, 0}, (TeemGoal){0});
    float radii[2];
    OK(teem_column_read(world, TEEM_COLUMN_RADIUS, radii, 2, sizeof *radii));
    CHECK(radii[1] < radii[0]);
    TeemPoses poses;
    TeemBatch batch;
    size_t count;
    TeemViewDefinition view = teem_default_view();
    view.has_only = true;
    OK(teem_poses_create(&poses));
    OK(teem_world_pose(world, &view, poses));
    OK(teem_poses_batches(poses, &batch, 1, &count));
    CHECK(count == 0);
    view.only = &slim;
    view.only_count = 1;
    OK(teem_world_pose(world, &view, poses));
    OK(teem_poses_batches(poses, &batch, 1, &count));
    CHECK(batch.count == 1 && batch.instances->position.x == 3);
    OK(teem_poses_destroy(poses));
    OK(teem_world_destroy(world));
}
