using System.Collections.Generic;

namespace Teem
{
    /// <summary>One state of a machine. <see cref="TeemStateDefinition"/> says what each part means.</summary>
    public sealed unsafe class State
    {
        /// <summary>With null it stands for any state.</summary>
        public string Name;

        /// <summary>The state to go to when the timer is spent.</summary>
        public string Then;

        /// <summary>An action to play on entry.</summary>
        public string Action;

        /// <summary>Its numbers and its flags.</summary>
        public TeemStateDefinition Settings = Defaults.State;

        /// <summary>Ways out, each taken while all its tests pass.</summary>
        public readonly List<(string Target, TeemTest[] Tests)> Transitions = new List<(string, TeemTest[])>();

        /// <summary>Ways out that may be taken when the timer is spent.</summary>
        public readonly List<(string Target, float Probability)> Chances = new List<(string, float)>();

        /// <summary>What entering it adds to columns.</summary>
        public readonly List<TeemAddition> Additions = new List<TeemAddition>();

        internal TeemStateDefinition Pinned(Pins pins)
        {
            TeemTransition Transition((string Target, TeemTest[] Tests) given)
            {
                var transition = new TeemTransition { target = pins.Text(given.Target) };
                transition.tests = pins.Copy<TeemTest>(given.Tests, out transition.test_count);
                return transition;
            }

            TeemChance Chance((string Target, float Probability) given) =>
                new TeemChance { target = pins.Text(given.Target), probability = given.Probability };

            TeemStateDefinition state = Settings;
            state.name = pins.Text(Name);
            state.then = pins.Text(Then);
            state.action = pins.Text(Action);
            state.transitions = pins.Copy(Transitions, Transition, out state.transition_count);
            state.chances = pins.Copy(Chances, Chance, out state.chance_count);
            state.additions = pins.Copy<TeemAddition>(Additions.ToArray(), out state.addition_count);
            return state;
        }
    }
}
