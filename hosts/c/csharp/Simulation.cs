using System;
using static Teem.Interop;

namespace Teem
{
    /// <summary>The world of a scenario.</summary>
    public sealed unsafe class Simulation : World
    {
        /// <summary>Starts a TOML file or a built-in scenario, or goes on from a <paramref name="snapshot"/> of one.</summary>
        public Simulation(string path, uint agents = 0, ulong? seed = null, uint threads = 0, bool keepsPast = false, ReadOnlySpan<byte> snapshot = default)
            : base(Start(path, agents, seed, threads, keepsPast, snapshot))
        {
        }

        private static TeemWorld Start(string path, uint agents, ulong? seed, uint threads, bool keepsPast, ReadOnlySpan<byte> snapshot)
        {
            var definition = Defaults.Of<TeemScenarioDefinition>(Native.teem_scenario_defaults);
            definition.agents = agents;
            definition.has_seed = seed.HasValue;
            definition.seed = seed ?? 0;
            definition.threads.count = threads;
            definition.keeps_past = keepsPast;
            definition.snapshot_size = (UIntPtr)snapshot.Length;
            TeemWorld id;
            fixed (byte* text = Utf8(path), bytes = snapshot)
            {
                definition.path = text;
                definition.snapshot = bytes;
                Check(Native.teem_scenario_start(&definition, &id));
            }
            return id;
        }

        /// <summary>What it asks for, and whether it has got that far.</summary>
        public TeemScenarioInfo Scenario
        {
            get
            {
                TeemScenarioInfo info;
                Check(Native.teem_scenario_info(Id, &info));
                return info;
            }
        }

        /// <summary>What its files and scripts have been warned of.</summary>
        public string[] Warnings => Lines((text, capacity, count) => Native.teem_scenario_warnings(Id, text, capacity, count));

        /// <summary>Advances it by one tick of its own rate.</summary>
        public void Step() => Check(Native.teem_scenario_step(Id));
    }
}
