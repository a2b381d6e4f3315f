#!/usr/bin/env bash
# Trains <dir>/0.raw into <dir>/final.raw. In each iteration several jobs train on an archive each, starting from the
# same model, and their results are averaged. The last models are combined at the end.
#
# <egs-dir> holds unmerged examples: egs.1.ark, egs.2.ark, ..., train_diagnostic.egs, valid_diagnostic.egs and
# combine.egs. With --den-fst the objective is LF-MMI, and those names have "cegs" in place of "egs".
#
# usage: steps/nnet3/train.sh [options] <egs-dir> <dir>
set -euo pipefail

stage=0         # The iteration to start from.
den_fst=        # The denominator graph of a chain model.
num_epochs=4    # An epoch takes every view of every archive once.
num_views=1     # Above 1, the views are given in turn to the copy tool through --view-option.
view_option=    # The default is --frame-shift for a chain model, else --frame.
num_jobs_initial=2
num_jobs_final=2
initial_effective_lrate=0.001 # The rate falls exponentially. Each job uses it times the number of jobs.
final_effective_lrate=0.0001
minibatch_size=64,32 # As nnet3-merge-egs takes it.
merge_opts=          # More options for that tool, such as "--max-padding=0.2" or "--group-by=ark:utt2spk".
max_param_change=2
dropout_schedule= # See steps/nnet3/schedule_edits.sh for these two.
renorm_schedule=
objective_opts= # For the training, diagnostic and combination tools, such as "--xent-regularize=0.1".
train_opts=     # For the training tool alone.
shuffle_buffer_size=5000
diagnostic_interval=1 # Iterations between diagnostics; the last one always has them.
max_models_combine=10
cleanup=true # Remove each model once it is no longer needed.
srand=0
cmd=utils/run_local.sh
requests=${train_requests:-} # For the runner of the training jobs, such as "--gpu 1". cmd.sh sets the default.

# shellcheck source=../../utils/parse_options.sh
. utils/parse_options.sh
# shellcheck source=../../utils/commands.sh
. utils/commands.sh
# shellcheck source=../../utils/outputs.sh
. utils/outputs.sh
expect_arguments $# 2 "<egs-dir> <dir>"
egs=$1 dir=$2
as_folders egs dir
as_files den_fst
expect_integers stage num_views num_jobs_initial num_jobs_final shuffle_buffer_size diagnostic_interval max_models_combine srand
expect_numbers num_epochs initial_effective_lrate final_effective_lrate max_param_change
export LC_ALL=C

if [[ -n $den_fst ]]; then
  tool=nnet3-chain kind=cegs graph=("$den_fst") view_option=${view_option:---frame-shift}
else
  tool=nnet3 kind=egs graph=() view_option=${view_option:---frame}
fi
read -ra objective_flags <<<"$objective_opts"
read -ra train_flags <<<"$train_opts"
read -ra merge_flags <<<"$merge_opts"

calculate() { awk "BEGIN { print ($1) }"; }
merged() { echo "ark,bg:$tool-merge-egs --minibatch-size=1:64 ${merge_flags[*]@Q} ark:${egs@Q}/$1.$kind ark:- |"; }

# The number after "is", or after "=" where there is an L2 term, on the last line of a log that has these words.
figure() {
  sed -nE "s/.*Overall ($1) for 'output' is (.* = )?([^ ]+) .*/\3/p" "$2" | tail -n 1
}

[[ -d $dir ]] || die "$dir is not a folder"
begin_update "$dir"
expect_whole "$egs"
for ((archives = 0; ; archives++)); do [[ -f $egs/$kind.$((archives + 1)).ark ]] || break; done
((archives > 0)) || die "$egs/$kind.1.ark is missing"
[[ -f $dir/$stage.raw ]] || die "$dir/$stage.raw, the model to start from, is missing"
to_process=$(calculate "int($num_epochs * $archives * $num_views)")
iterations=$((2 * to_process / (num_jobs_initial + num_jobs_final)))
((iterations > 0)) || die "--num-epochs $num_epochs over $archives archives is too little for one iteration"
to_combine=$((iterations / 2 < max_models_combine ? iterations / 2 : max_models_combine))
first_combined=$((to_combine > 0 ? iterations - to_combine + 1 : iterations))

# Writes the model that the jobs start from, with the learning rate and the schedules applied.
prepare_model() {
  local position
  position=$(calculate "$processed / $to_process")
  rate=$(calculate "$jobs * $initial_effective_lrate * ($final_effective_lrate / $initial_effective_lrate) ^ \
    ($iteration + 1 < $iterations ? $position : 1)")
  {
    [[ -z $dropout_schedule ]] || steps/nnet3/schedule_edits.sh dropout "$dropout_schedule" "$position"
    [[ -z $renorm_schedule ]] || steps/nnet3/schedule_edits.sh renorm "$renorm_schedule" "$position"
  } >"$scratch/edits"
  submit "$dir/log/prepare.$iteration.log" nnet3-copy --learning-rate="$rate" --edits="$(paste -sd';' "$scratch/edits")" \
    "$dir/$iteration.raw" "$scratch/start.raw"
}

# The first iteration takes smaller steps, since the model is still random. The job runner does the arithmetic on JOB.
train_jobs() {
  local size=$minibatch_size change=$max_param_change
  if ((iteration == 0)); then
    size=$(sed -E 's/[0-9]+=|[0-9]+|./&\n/g' <<<"$size" |
      awk '/^[0-9]+$/ && $0 > 1 { $0 = int($0 / 2) } { printf "%s", $0 }')
    change=$(calculate "$change / sqrt(2)")
  fi
  local turn="($processed+$JOB-1)" seed=$((srand + iteration))
  local source="ark:${egs@Q}/$kind.\$(($turn%$archives+1)).ark" view=
  if ((num_views > 1)); then
    view="$tool-copy-egs ${view_option@Q}=\$((($turn%$archives+1+$turn/$archives)%$num_views)) $source ark:- | "
    source=ark:-
  fi
  cmd="$cmd $requests" submit "$JOB=1:$jobs" "$dir/log/train.$iteration.$JOB.log" \
    "$tool-train" --srand="$seed" --max-param-change="$change" --l2-regularize-factor="$(calculate "1 / $jobs")" \
    "${objective_flags[@]}" "${train_flags[@]}" "$scratch/start.raw" "${graph[@]}" \
    "ark,bg:$view$tool-shuffle-egs --buffer-size=$shuffle_buffer_size --srand=$seed $source ark:- | \
$tool-merge-egs --minibatch-size=${size@Q} ${merge_flags[*]@Q} ark:- ark:- |" "$scratch/job.$JOB.raw"
}

# Averages the jobs whose objective is within 1 of the best. After the first iteration they have too little in common
# for that, and the best alone is kept.
average_jobs() {
  local job scores=() models=()
  for ((job = 1; job <= jobs; job++)); do
    scores+=("$(figure "average objective function" "$dir/log/train.$iteration.$job.log") $job")
    [[ ${scores[-1]} =~ ^-?[0-9] ]] || die "$dir/log/train.$iteration.$job.log gives no finite objective"
  done
  for job in $(printf '%s\n' "${scores[@]}" | sort -gr | awk -v iteration="$iteration" '
    NR == 1 { best = $1 }
    NR == 1 || (iteration > 0 && $1 >= best - 1) { print $2 }'); do
    models+=("$scratch/job.$job.raw")
  done
  submit "$dir/log/average.$iteration.log" nnet3-average "${models[@]}" "$staged/$((iteration + 1)).raw"
  objective=$(printf '%s\n' "${scores[@]}" | awk '{ sum += $1 } END { printf "%.4f", sum / NR }')
  rm "$scratch"/job.*.raw
}

# Sets $diagnosis to the objective of a model on the two diagnostic sets, and its accuracy where there is one.
diagnose() {
  local subset log accuracy
  diagnosis=
  for subset in train valid; do
    log=$dir/log/compute_prob_$subset.$1.log
    submit "$log" "$tool-compute-prob" "${objective_flags[@]}" "$dir/$1.raw" "${graph[@]}" "$(merged "${subset}_diagnostic")"
    diagnosis+=$(printf '  %s %.4f' "$subset" "$(figure "log-likelihood|log-probability|objective" "$log")")
    accuracy=$(figure accuracy "$log")
    [[ -z $accuracy ]] || diagnosis+=$(printf ' (%.1f%%)' "$(calculate "100 * $accuracy")")
  done
}

processed=0
for ((iteration = 0; iteration < iterations; iteration++, processed += jobs)); do
  jobs=$(((2 * (num_jobs_initial * (iterations - iteration) + num_jobs_final * iteration) + iterations) / (2 * iterations)))
  ((iteration >= stage)) || continue
  prepare_model
  train_jobs
  average_jobs
  spent=()
  if $cleanup && ((iteration > 0 && iteration < first_combined)); then spent=(--sweep "$iteration.raw"); fi
  commit_update "${spent[@]}"
  diagnosis=
  if (((iteration + 1) % diagnostic_interval == 0 || iteration + 1 == iterations)); then diagnose $((iteration + 1)); fi
  printf 'iteration %*d/%d  %3d s  jobs %d  rate %.2e  objective %s%s\n' "${#iterations}" $((iteration + 1)) \
    "$iterations" "$SECONDS" "$jobs" "$rate" "$objective" "$diagnosis"
done

last_models=() spent=()
for ((model = iterations; model >= first_combined; model--)); do
  last_models+=("$dir/$model.raw")
  if $cleanup && ((model < iterations)); then spent+=(--sweep "$model.raw"); fi
done
submit "$dir/log/combine.log" "$tool-combine" "${objective_flags[@]}" "${graph[@]}" "${last_models[@]}" \
  "$(merged combine)" "$staged/final.raw"
commit_update "${spent[@]}"
diagnose final
echo "$dir/final.raw, combined from the last ${#last_models[@]} models:$diagnosis"
