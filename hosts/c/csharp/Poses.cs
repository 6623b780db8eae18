using System;
using static Teem.Interop;

namespace Teem
{
    /// <summary>
    /// Where poses are written: keep one for each camera. Its batches are copied into your spans, such as those of a locked GPU
    /// buffer, so nothing that you hold can outlive its memory.
    /// </summary>
    public sealed unsafe class Poses : IDisposable
    {
        private readonly object gate = new object();
        private readonly TeemPoses id;
        private TeemBatch[] batches = Array.Empty<TeemBatch>();

        /// <summary>An empty one.</summary>
        public Poses()
        {
            TeemPoses made;
            Check(Native.teem_poses_create(&made));
            id = made;
        }

        /// <summary>How many batches were last posed. A kind has at most two.</summary>
        public int BatchCount { get; private set; }

        /// <summary>Blends the clips of everyone in a view, which starts from <see cref="Defaults.View"/>.</summary>
        public void Pose(World world, TeemViewDefinition view)
        {
            lock (gate)
            {
                BatchCount = 0;
                Check(Native.teem_world_pose(world.Id, &view, id));
                UIntPtr count;
                Check(Native.teem_poses_batches(id, null, UIntPtr.Zero, &count));
                if (batches.Length < (int)count)
                {
                    batches = new TeemBatch[(int)count];
                }
                fixed (TeemBatch* first = batches)
                {
                    Check(Native.teem_poses_batches(id, first, count, &count));
                }
                BatchCount = (int)count;
            }
        }

        /// <summary>A batch's kind and its counts.</summary>
        public TeemBatch this[int batch] => batches.AsSpan(0, BatchCount)[batch];

        /// <summary>Copies who is in a batch, and returns how many that is.</summary>
        public int CopyHandles(int batch, Span<TeemHandle> handles)
        {
            lock (gate)
            {
                return Copy(this[batch].handles, (int)this[batch].count, handles);
            }
        }

        /// <summary>The same for where each one stands.</summary>
        public int CopyInstances(int batch, Span<TeemInstance> instances)
        {
            lock (gate)
            {
                return Copy(this[batch].instances, (int)this[batch].count, instances);
            }
        }

        /// <summary>The same for the matrices of each pose. There are none if they are compact.</summary>
        public int CopyJoints(int batch, Span<TeemJointMatrix> joints)
        {
            lock (gate)
            {
                return Copy(this[batch].joints, InAllPoses(batch, this[batch].joints_per_pose), joints);
            }
        }

        /// <summary>The same for compact joints.</summary>
        public int CopyCompactJoints(int batch, Span<TeemCompactJoint> joints)
        {
            lock (gate)
            {
                return Copy(this[batch].compact_joints, InAllPoses(batch, this[batch].joints_per_pose), joints);
            }
        }

        /// <summary>The same for the weights of morph targets.</summary>
        public int CopySliders(int batch, Span<float> sliders)
        {
            lock (gate)
            {
                return Copy(this[batch].sliders, InAllPoses(batch, this[batch].sliders_per_pose), sliders);
            }
        }

        private int InAllPoses(int batch, uint each) => checked((int)this[batch].pose_count * (int)each);

        private static int Copy<T>(T* items, int count, Span<T> room) where T : unmanaged
        {
            var all = new ReadOnlySpan<T>(items, items == null ? 0 : count);
            all.CopyTo(room);
            return all.Length;
        }

        /// <summary>Frees it.</summary>
        public void Dispose()
        {
            lock (gate)
            {
                BatchCount = 0;
                Native.teem_poses_destroy(id);
            }
        }
    }
}
