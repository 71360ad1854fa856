# shellcheck shell=sh
# Puts the shims on the hooks' PATH, and a .pth file in each of Python's site folders, which it lists.
home=$1 records=$2 tree=$3 pth=$4 line=$5

tools=
for tool in go cargo; do
	# A shim for a tool that is missing would fool a script that looks for the tool.
	command -v "$tool" >/dev/null && tools="$tools $tool"
done
path=$PATH
PATH=$PATH:/usr/bin:/bin
mkdir "$records" "$home/bin" || exit
for tool in $tools; do
	ln -s "../$tool/shim.sh" "$home/bin/$tool" || exit
done

plant() {
	for prefix; do
		[ -e "$prefix/bin/python3" ] || [ -e "$prefix/bin/python" ] || continue
		for site in "$prefix"/lib/python3*/*-packages "$prefix"/lib64/python3*/*-packages "$prefix"/lib/pypy3*/*-packages; do
			if [ ! -d "$site" ] || [ -e "$site/$pth" ]; then
				continue
			elif printf '%s\n' "$line" 2>/dev/null >"$site/$pth"; then
				echo "planted $site"
			else
				case $denied in *"<$site>"*) continue ;; esac
				denied="$denied<$site>"
				echo "denied $site"
			fi
		done
	done
}

denied=
plant /usr /usr/local /* /.[!.]* /opt/* /opt/*/.venv /opt/*/venv /opt/*/envs/* /opt/*/versions/* /tmp/* \
	"${VIRTUAL_ENV:-/usr}" "${CONDA_PREFIX:-/usr}" "${UV_PROJECT_ENVIRONMENT:-/usr}" "${PYENV_ROOT:-$HOME/.pyenv}"/versions/* \
	"$tree"/* "$tree"/.[!.]* "$tree"/*/.venv "$tree"/*/venv "$tree"/*/*/.venv "$tree"/.[nt]ox/* "$tree"/*/.[nt]ox/* "$tree"/.pixi/envs/* \
	"$HOME"/* "$HOME"/.[!.]* "$HOME"/*/envs/* "$HOME"/.conda/envs/* "$HOME"/.virtualenvs/* "$HOME"/.cache/pypoetry/virtualenvs/* \
	"$HOME"/.local/share/virtualenvs/* "$HOME"/.local/share/pipx/venvs/* "$HOME"/.local/share/uv/*/* "$HOME"/.local/share/hatch/env/virtual/*/*/*
IFS=:
for dir in $path; do
	case $dir in /*/bin) plant "${dir%/bin}" ;; esac
done
