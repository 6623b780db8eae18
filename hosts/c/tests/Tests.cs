// The safe layer, from code that is not allowed to be unsafe.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using Teem;

internal static class Tests
{
    private const float Tick = 1f / 30;

    private static void Check(bool holds, [CallerLineNumber] int line = 0)
    {
        if (!holds)
        {
            throw new Exception($"Tests.cs:{line} failed");
        }
    }

    private static T Thrown<T>(Action call) where T : Exception
    {
        try
        {
            call();
        }
        catch (T error)
        {
            return error;
        }
        throw new Exception("nothing was thrown");
    }

    private static TeemHandle SpawnOne(World world, TeemKind kind, float x, TeemGoal goal = default)
    {
        TeemSpawnDefinition spawn = Defaults.Spawn;
        spawn.position = new TeemVec3(x, 0, 2);
        spawn.goal = goal;
        return world.Spawn(kind, new[] { spawn })[0];
    }

    private static TeemEvent StepUntil(World world, TeemEventKind kind)
    {
        for (int tick = 0; tick < 60 * 30; tick++)
        {
            world.Step(Tick);
            foreach (TeemEvent happened in world.Events())
            {
                if (happened.kind == (uint)kind)
                {
                    return happened;
                }
            }
        }
        throw new Exception($"no {kind}");
    }

    private static string Finish(Simulation simulation)
    {
        while (!simulation.Scenario.is_finished)
        {
            simulation.Step();
        }
        return simulation.StateHash;
    }

    private static void AScenarioGivesTheCommandsHash()
    {
        string expected = Environment.GetEnvironmentVariable("TEEM_TEST_HASH");
        using var simulation = new Simulation("walkers.toml");
        simulation.Step();
        using var resumed = new Simulation(null, snapshot: simulation.Snapshot());
        Check(Finish(simulation) == expected && Finish(resumed) == expected && simulation.Warnings.Length == 0);
    }

    private static void TheReadmesProgramWalks()
    {
        using var world = new Teem.World();
        Teem.TeemSpawnDefinition spawn = Teem.Defaults.Spawn;
        spawn.goal = Teem.TeemGoal.Direction(1, 0);
        world.Spawn(world.AddKind(), new[] { spawn });

        var positions = new Teem.TeemVec3[world.Count];
        world.Step(1f / 30);
        world.Read(Teem.Columns.Position, positions);
        Check(positions[0].x > 0);
    }

    private static void EachDefinitionHasItsSizeInC()
    {
        // The library refuses to fill in one of another size.
        Check(Defaults.Spawn.speed == 1.34f && Defaults.Formation.spacing == 1 && Defaults.View.between == 1);
        Check(Defaults.Action.fade_in == 0.3f && Defaults.State.pace == 1 && Defaults.Level.headroom == 1.8f);
    }

    private static void AFormationGoesRoundAWall()
    {
        static TeemVec2[] Box(float left, float near, float right, float far) =>
            new[] { new TeemVec2(left, near), new TeemVec2(right, near), new TeemVec2(right, far), new TeemVec2(left, far) };

        using Level level = Level.FromOutline(Box(0, 0, 20, 12), new[] { Box(9, -1, 10, 8) });
        Check(level.Path(new TeemVec3(2, 0, 2), new TeemVec3(18, 0, 2)).Any(point => point.z > 8));
        using var world = new World(level);
        TeemKind kind = world.AddKind();
        TeemFormation pair = world.AddFormation(Defaults.Formation, new[] { SpawnOne(world, kind, 2), SpawnOne(world, kind, 3) });
        world.Order(pair, new TeemMarch { goal = TeemGoal.Area(TeemGoalKind.Reach, new TeemVec2(14, 1), new TeemVec2(19, 5)) });
        byte[] start = world.Snapshot();
        Check(StepUntil(world, TeemEventKind.FormationArrived).id == pair.bits);
        var positions = new TeemVec3[world.Count];
        world.Read(Columns.Position, positions);
        Check(positions.Length == 2 && positions.All(position => position.x > 13));
        world.Restore(start);
        world.Read(Columns.Position, positions);
        Check(positions[0].x == 2);
    }

    private static void AKnightRunsItsMachineAndIsPosed()
    {
        string path = Environment.GetEnvironmentVariable("TEEM_TEST_DATA") + "/gltf/KayKit/Knight.glb";
        using Character knight = Character.Load(path, actions: new[] { ("chöp", "1H_Melee_Attack_Chop", Defaults.Action) });
        Check(knight.Actions()[0] == "chöp" && knight.Joints().Length == 41 && knight.Palette().Length == 64);
        Part part = knight.Meshes()[0].Parts[0];
        var texture = knight.Materials()[part.Material].Texture;
        Check(part.Indices.Max() == part.Vertices.Length - 1 && texture.Pixels.Length == 4 * texture.Width * texture.Height && texture.Width > 1);

        using var world = new World();
        Column<float> anger = world.AddColumn("anger", 0);
        var calm = new State { Name = "calm" };
        calm.Transitions.Add(("angry", new[] { new TeemTest { kind = (uint)TeemTestKind.Above, bits = anger.Number, number = 1 } }));
        TeemHandle hero = SpawnOne(world, world.AddKind(knight, states: new[] { calm, new State { Name = "angry", Action = "chöp" } }), 7);
        world.Step(Tick);
        Check(world.Get(Columns.State, hero) == 0);
        world.Set(anger, hero, 2);
        Check(StepUntil(world, TeemEventKind.ActionFinished).index == 0 && world.Get(Columns.State, hero) == 1);

        using var poses = new Poses();
        poses.Pose(world, Defaults.View);
        var instances = new TeemInstance[1];
        Check(poses.BatchCount == 1 && poses.CopyInstances(0, instances) == 1 && instances[0].position.x == 7);
        Check(poses.CopyJoints(0, new TeemJointMatrix[41]) == 41 && poses.CopyCompactJoints(0, default) == 0);
        Thrown<ArgumentException>(() => poses.CopyJoints(0, new TeemJointMatrix[40]));
        poses.Dispose();
        Thrown<IndexOutOfRangeException>(() => poses.CopyInstances(0, instances));
    }

    private static void AFrameAllocatesNothing()
    {
        using var world = new World();
        using var poses = new Poses();
        SpawnOne(world, world.AddKind(), 0, TeemGoal.Direction(1, 0));
        var positions = new TeemVec3[1];
        var joints = new TeemJointMatrix[24];
        long Frames()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int tick = 0; tick < 30; tick++)
            {
                world.Step(Tick);
                world.Events();
                world.Read(Columns.Position, positions);
                poses.Pose(world, Defaults.View);
                poses.CopyJoints(0, joints);
            }
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        Frames();
        Check(Frames() == 0 && positions[0].x > 2);
    }

    private static void ErrorsAreExceptions()
    {
        var world = new World();
        SpawnOne(world, world.AddKind(), 0);
        TeemException error = Thrown<TeemException>(() => world.Write<float>(Columns.Speed, new[] { -1f }));
        Check(error.Result == TeemResult.Invalid && error.Place == "speed.0");
        Check(Thrown<TeemException>(() => Character.Load("Héro.glb")).Message.Contains("Héro.glb"));
        world.Dispose();
        world.Dispose();
        Check(Thrown<TeemException>(() => world.Step(Tick)).Result == TeemResult.Null);
    }

    private static void Main()
    {
        Action[] tests =
        {
            AScenarioGivesTheCommandsHash, TheReadmesProgramWalks, EachDefinitionHasItsSizeInC, AFormationGoesRoundAWall,
            AKnightRunsItsMachineAndIsPosed, AFrameAllocatesNothing, ErrorsAreExceptions,
        };
        foreach (Action test in tests)
        {
            Console.Error.WriteLine($"test {test.Method.Name}");
            test();
        }
    }
}
