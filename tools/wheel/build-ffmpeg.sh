#!/usr/bin/env bash
# Builds FFmpeg's libraries for audio alone, from the source package of this Debian or Ubuntu, into <folder>/installed.
# The system's own build needs a hundred libraries for video and graphics, some of them under the GPL.
#
# usage: tools/wheel/build-ffmpeg.sh <folder> [ARM64 root]
set -euo pipefail
mkdir -p "$1"
folder=$(realpath "$1")
root=${2:+$(realpath "$2")}
script=$(realpath "$0")
! cmp -s "$script" "$folder/installed/share/build-ffmpeg.sh" || exit 0
cd "$folder"
rm -rf apt source installed

# With lists of its own, apt needs neither root nor a deb-src line in the system's settings.
mkdir -p apt/{lists/partial,cache} source
# shellcheck source=/dev/null
origin=$(. /etc/os-release && echo "${NAME%% *}")
# shellcheck disable=SC2016  # These are apt's fields.
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' "Origin: $origin" |
  sort -u >apt/sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$folder/apt/sources.list" -o Dir::Etc::SourceParts=- -o APT::Sandbox::User=root
  -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::Cache=$folder/apt/cache")
"${apt[@]}" update
cd source
"${apt[@]}" source ffmpeg
cd ffmpeg-*/

# The containers are those that src/audio/ffmpeg/container.cc accepts.
demuxers=aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,eac3,flac,flv,gsm,ircam,loas,matroska,mov,mp3,mpegps,mpegts
demuxers+=,nistsphere,ogg,shorten,sox,tta,voc,w64,wav,wv
decoders='pcm_*,adpcm_*,aac,aac_latm,ac3,alac,amrwb,ape,dca,dss_sp,eac3,evrc,flac,g723_1,g729,gsm,gsm_ms,ilbc'
decoders+=,libopencore_amrnb,mace3,mace6,mlp,mp1float,mp2float,mp3float,nellymoser,opus,qcelp,qdm2,shorten,speex,truehd
decoders+=,truespeech,tta,vorbis,wavpack,wmalossless,wmapro,wmav1,wmav2,wmavoice
cross=()
[[ -z $root ]] || cross=(--arch=aarch64 --target-os=linux --cross-prefix=aarch64-linux-gnu- "--sysroot=$root")
./configure --prefix="$folder/installed" --enable-shared --disable-{static,debug,doc,programs,x86asm,autodetect} \
  --disable-{everything,network,avdevice,avfilter,swscale} --enable-{zlib,version3,libopencore-amrnb} \
  --enable-demuxer="$demuxers" --enable-decoder="$decoders" \
  --enable-parser=aac,aac_latm,ac3,amr,dca,flac,g723_1,g729,gsm,mlp,mpegaudio,opus,vorbis "${cross[@]}" >configure.log
make --jobs="${JOBS:-1}" install >make.log 2>&1 || { tail make.log >&2 && exit 1; }

mkdir -p "$folder/installed/share"
cp COPYING.LGPLv3 COPYING.GPLv3 LICENSE.md ../ffmpeg_*.dsc "$script" "$folder/installed/share"
